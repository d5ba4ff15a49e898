/* Up to QCU_SQUARE entries of a or b, at `place` plus those that a table names. Nothing here uses
 * them, so a GPU has all their loads in flight at once. */
QCU_DEVICE void QCU_R(load_factor)(const qcu_contraction *c, int operand, const char *place,
                                   const int *table, int count, QCU_R(complex) z[QCU_SQUARE]) {
    const qcu_entries *e = &c->operand[operand];
    const char *at[QCU_SQUARE];
    QCU_FOR_COMPACT (i, QCU_SQUARE) {
        at[i] = i < count && place ? place + table[3 * i + operand] * e->entry_stride : NULL;
        z[i] = QCU_R(cmake)(1, 0);
    }
    if (e->real_valued) {
        QCU_FOR_COMPACT (i, QCU_SQUARE)
            if (i < count && place)
                z[i] = QCU_R(load_entry)(at[i], true);
    } else {
        QCU_FOR_COMPACT (i, QCU_SQUARE)
            if (i < count && place)
                z[i] = QCU_R(load_entry)(at[i], false);
    }
}

/* Items run over [run][square][site of the run], and the batch counts parities. */
QCU_PAIRING_KERNEL(QCU_R(contract), qcu_contraction, sizeof(QCU_REAL) == 8 ? 168 : 96) {
    const qcu_contraction *c = QCU_ARGUMENTS(qcu_contraction);
    const unsigned down = (unsigned)qcu_squares_along(c->values[QCU_ROWS]),
                   across = (unsigned)qcu_squares_along(c->values[QCU_COLUMNS]),
                   squares = down * across * (unsigned)c->values[QCU_GROUPS];
    const int parity = c->first_parity + QCU_BATCH_INDEX;
    QCU_FOR_ITEMS (item) {
        const unsigned run = (unsigned)(item / QCU_SITE_RUN), square = run % squares;
        const int site = (int)(run / squares * QCU_SITE_RUN + item % QCU_SITE_RUN),
                  row = (int)(square / across % down) * QCU_SQUARE,
                  column = (int)(square % across) * QCU_SQUARE;
        if (site >= c->sites)
            continue;
        const int *group = c->table[QCU_GROUPS] + 3 * (size_t)(square / across / down),
                  *rows = c->table[QCU_ROWS] + 3 * (size_t)row,
                  *columns = c->table[QCU_COLUMNS] + 3 * (size_t)column;
        const int height = c->values[QCU_ROWS] - row, width = c->values[QCU_COLUMNS] - column;
        QCU_R(complex) sums[QCU_SQUARE][QCU_SQUARE] = QCU_ZEROED;
        QCU_NO_UNROLL
        for (int k = 0; k < c->values[QCU_SUMMED]; ++k) {
            QCU_R(complex) factors[2][QCU_SQUARE];
            QCU_FOR_UNROLLED (i, 2) {
                const qcu_entries *e = &c->operand[i];
                QCU_R(load_factor)(c, i,
                                   e->data
                                       ? qcu_entry_place(e, parity, c->first_site + site,
                                                         group[i] + c->table[QCU_SUMMED][3 * k + i])
                                       : NULL,
                                   i ? columns : rows, i ? width : height, factors[i]);
            }
            QCU_FOR_UNROLLED (i, 2)
                QCU_FOR_COMPACT (j, QCU_SQUARE)
                    factors[i][j].im = c->conjugated[i] ? -factors[i][j].im : factors[i][j].im;
            QCU_FOR_UNROLLED (i, QCU_SQUARE)
                QCU_FOR_UNROLLED (j, QCU_SQUARE)
                    if (i < height && j < width)
                        sums[i][j] = QCU_R(cmul_add)(factors[0][i], factors[1][j], sums[i][j]);
        }
        QCU_FOR_COMPACT (i, QCU_SQUARE)
            QCU_FOR_COMPACT (j, QCU_SQUARE)
                if (i < height && j < width)
                    QCU_R(store_entry)(
                        qcu_entry_place(&c->operand[2], parity, site,
                                        group[2] + rows[3 * i + 2] + columns[3 * j + 2]),
                        c->operand[2].real_valued, sums[i][j]);
    }
}
