/* The work of teams.h for one storage. */
#if QCU_NC == 3

/* sum += H (1 + in_next T) in. The warp's other columns bring most of those slices into L1. */
QCU_DEVICE void QCU_K(add_hops_of_mixed)(const qcu_slices_arguments *a,
                                         const QCU_K(shared_hops) *shared, int slice,
                                         QCU_C(spinor) *sum) {
    const qcu_dslash *dslash = &a->stencil.dslash;
    const int4 *in = QCU_K(column_pieces)(dslash->in, slice), *before[2];
    QCU_REAL weights[2];
    QCU_FOR_UNROLLED (chirality, 2) {
        weights[chirality] = QCU_K(coefficient)(&a->in_next);
        before[chirality] = QCU_K(column_pieces)(
            dslash->in, QCU_K(slice_before)(a, slice, chirality, &weights[chirality]));
    }
    QCU_FOR_UNROLLED (hop, QCU_HOPS) {
        const QCU_K(shared_hop) h = QCU_K(read_hop)(shared, hop);
        const QCU_K(held) own = QCU_K(hold_neighbour)(&h, in);
        QCU_C(spinor) psi;
        QCU_K(take)(psi.e, &own, 0, 4 * QCU_NC, QCU_REUSED);
        QCU_FOR_UNROLLED (chirality, 2) {
            const QCU_K(held) other = QCU_K(hold_neighbour)(&h, before[chirality]);
            QCU_K(add_chirality)(&psi, weights[chirality], &other, chirality);
        }
        QCU_FOR_UNROLLED (spin, 2)
            QCU_K(add_shared_spin)(
                &a->stencil, &h, hop, spin, 1,
                QCU_C(project_spin)(psi.e + QCU_NC * spin,
                                    psi.e + QCU_NC * qcu_gamma_column(hop / 2, spin), hop / 2, spin,
                                    QCU_K(coefficient)(&a->stencil.signs[hop % 2].number)),
                sum);
    }
}

/* One tile. Each thread takes every `step`th slice from `first` on, of its site. */
QCU_DEVICE void QCU_K(run_team)(const qcu_slices_arguments *a, qcu_team_pass pass, int item,
                                int team, QCU_REAL *sums) {
    const qcu_dslash *dslash = &a->stencil.dslash;
    const int member = QCU_WARP_IN_BLOCK - team * a->team_warps,
              step = QCU_WARP_COLUMNS * a->team_warps,
              first = QCU_WARP_COLUMNS * member + QCU_COLUMN_IN_WARP;
    QCU_K(shared_hops) *const shared =
        (QCU_K(shared_hops) *)((char *)qcu_warp_memory(0) + team * a->team_bytes);
    QCU_K(tile_entry) *const room = (QCU_K(tile_entry) *)(shared + 1) + QCU_SITE_IN_WARP;
    qcu_stencil_item v;
    const bool wanted = qcu_start_stencil_item(&a->stencil, item, 0, 1, false, false, &v);
    const int end = wanted ? dslash->columns : 0;
    QCU_K(held) x[QCU_TEAM_TURNS];
    QCU_FOR_UNROLLED (turn, pass == QCU_MIXES_X ? QCU_TEAM_TURNS : 0)
        x[turn] =
            QCU_K(hold_spinor)(dslash->x, min(first + turn * step, dslash->columns - 1), v.site);
    qcu_team_barrier(team, a->team_warps);
    if (member == a->team_warps - 1)
        QCU_K(share_hops)(&a->stencil, &v, 8, shared);
    QCU_FOR_UNROLLED (turn, pass == QCU_MIXES_X ? QCU_TEAM_TURNS : 0)
        if (first + turn * step < end) {
            QCU_C(spinor) psi = QCU_C(zero_spinor)();
            QCU_K(add_held)(&psi, &a->of_x, &x[turn]);
            QCU_K(put_in_tile)(room + (first + turn * step) * QCU_TEAM_SLICE, QCU_BLOCK, &psi);
        }
    qcu_team_barrier(team, a->team_warps);
    if (pass != QCU_MIXES_X) {
        QCU_NO_UNROLL
        for (int slice = first; slice < end; slice += step) {
            QCU_C(spinor) sum = QCU_C(zero_spinor)();
            if (pass == QCU_MIXES_TWICE)
                QCU_K(add_hops_of_mixed)(a, shared, slice, &sum);
            else
                QCU_K(add_shared_hops)(&a->stencil, shared, slice, &sum);
            QCU_K(put_in_tile)(room + slice * QCU_TEAM_SLICE, QCU_BLOCK, &sum);
        }
        qcu_team_barrier(team, a->team_warps);
    }
    if (member == 0 && wanted)
        QCU_K(mix_spin)(a, QCU_COLUMN_IN_WARP, room + QCU_NC * QCU_BLOCK * QCU_COLUMN_IN_WARP,
                        QCU_BLOCK, QCU_TEAM_SLICE);
    qcu_team_barrier(team, a->team_warps);
    QCU_NO_UNROLL
    for (int slice = first; slice < end; slice += step) {
        QCU_C(spinor) sum;
        QCU_K(get_from_tile)(&sum, room + slice * QCU_TEAM_SLICE, QCU_BLOCK);
        if (pass == QCU_MIXES_X)
            QCU_K(add_shared_hops)(&a->stencil, shared, slice, &sum);
        /* The site's addresses are cheaper to work out again than to keep. */
        QCU_K(end_slice)(a, &sum, slice, qcu_opaque(v.site), sums);
    }
}

QCU_DEVICE void QCU_K(run_teams)(const qcu_slices_arguments *a, qcu_work qcu_range,
                                 qcu_team_pass pass) {
    QCU_BLOCK_MEMORY float of_warps[QCU_TEAM_WARPS][QCU_BATCH_SUMS];
    const int team = QCU_WARP_IN_BLOCK / a->team_warps,
              width = QCU_BLOCK * (QCU_TEAM_WARPS / a->team_warps);
    const bool active = qcu_is_active(a->active, 0);
    float sums[QCU_MAX_KERNEL_SUMS] = {0};
    QCU_NO_UNROLL
    QCU_FOR_BLOCK_ITEMS (first, width) {
        const int item = first + QCU_BLOCK * team + QCU_SITE_IN_WARP;
        /* In f32, L1 has room for the neighbours that teams share only while they keep in step. */
        if (!QCU_FIXED)
            qcu_block_barrier();
        if (active && item < qcu_range.end)
            QCU_K(run_team)(a, pass, item, team, sums);
    }
    if (pass != QCU_MIXES_TWICE && a->stencil.dslash.reduction.summing) {
        QCU_FOR_UNROLLED (turn, QCU_BATCH_SUMS / QCU_WARP)
            of_warps[QCU_WARP_IN_BLOCK][QCU_WARP * turn + QCU_LANE_IN_WARP] =
                turn ? 0 : qcu_sum_over_warp(sums);
        qcu_submit_warp_sums(qcu_range, of_warps, QCU_TEAM_WARPS);
    }
}

#endif
