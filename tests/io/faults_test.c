/* Writing on a file system that fails, and under awkward names. */
#include "writers.h"

#include "faults/faults.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static void wait_for_all_ranks(void) { merge_over_ranks(&(char){0}, 1); }

static void assert_same_on_all_ranks(qcu_status status) {
    unsigned seen = 1U << status;
    merge_over_ranks(&seen, sizeof seen);
    cr_assert_eq(seen, 1U << status);
}

/* Two fields, and the files that a sound disk makes of them. */
typedef struct scene {
    world *w;
    const qcu_gauge *gauge;
    qcu_write_params params;
    const char *old, *new;
    const char *folder, *path;
} scene;

static scene new_scene(qcu_write_params params) {
    scene s = {open_world(2, 2, 2, 2), .params = params, .folder = new_folder()};
    const char *models = new_folder();
    char start[PATH_MAX], *folder = case_memory(PATH_MAX, 1);
    cr_assert(getcwd(start, PATH_MAX) && chdir(s.folder) == 0 && getcwd(folder, PATH_MAX) &&
              chdir(start) == 0);
    s.folder = folder;
    s.path = formatted("%s/field", s.folder);
    s.old = formatted("%s/old", models);
    s.new = formatted("%s/new", models);
    s.gauge = new_gauge(s.w, 0.5);
    OK(s.w, qcu_gauge_write(s.w->context, new_gauge(s.w, 0.5), s.old, &params));
    OK(s.w, qcu_gauge_write(s.w->context, s.gauge, s.new, &params));
    return s;
}

/* Leaves only the old file, if it is to be replaced, and lets the fault loose. */
static void arm(const scene *s, fault_kind kind, int call, bool on_this_rank) {
    wait_for_all_ranks();
    if (case_rank() == 0) {
        empty_folder(s->folder);
        size_t size = 0;
        const unsigned char *old = file_bytes(s->old, &size);
        FILE *stream = s->params.overwrite ? fopen(s->path, "wb") : NULL;
        cr_assert(!stream || (fwrite(old, size, 1, stream) == 1 && fclose(stream) == 0));
    }
    wait_for_all_ranks();
    fault = (fault_plan){.kind = on_this_rank ? kind : FAULT_NONE, .call = call};
    snprintf(fault.folder, sizeof fault.folder, "%s", s->folder);
}

static qcu_status write_and_disarm(const scene *s) {
    const qcu_status status = qcu_gauge_write(s->w->context, s->gauge, s->path, &s->params);
    fault.folder[0] = '\0';
    assert_same_on_all_ranks(status);
    return status;
}

/* One fault at each call in turn. Gives how many of them made the write fail. */
static int strike_every_call(const scene *s, fault_kind kind, bool on_this_rank) {
    for (int call = 1, failures = 0;; ++call) {
        arm(s, kind, call, on_this_rank);
        const qcu_status status = write_and_disarm(s);
        const bool is_new = same_files(s->path, s->new), is_old = s->params.overwrite
                                                                      ? same_files(s->path, s->old)
                                                                      : access(s->path, F_OK) != 0;
        const char *message = qcu_message(s->w->context);
        cr_assert(status == QCU_OK ? is_new
                                   : status == QCU_ERROR_FILE &&
                                         (strstr(message, "file is whole") ? is_new : is_old),
                  "fault %d at call %d: %s", kind, call, message);
        const int files = files_in(s->folder);
        cr_assert(kind == FAULT_DEAD || status == QCU_OK ||
                  files == (is_new || s->params.overwrite));
        failures += status != QCU_OK;
        char reached = (char)(on_this_rank && fault.calls >= call);
        merge_over_ranks(&reached, 1);
        if (!reached) {
            OK(s->w, status);
            return failures;
        }
    }
}

CASE(faults, a_fault_at_any_call_leaves_the_old_file_or_the_new_and_one_status) {
    const qcu_write_params rows[] = {{QCU_FORMAT_ILDG, .overwrite = true},
                                     {.format = QCU_FORMAT_OPENQCD}};
    for (int i = 0; i < COUNT(rows); ++i) {
        const scene s = new_scene(rows[i]);
        cr_assert_geq(strike_every_call(&s, FAULT_FAIL, case_rank() == 0), 12);
        cr_assert_geq(strike_every_call(&s, FAULT_DEAD, true), 12);
        cr_assert_geq(strike_every_call(&s, FAULT_FULL, true), 3);
        cr_assert_geq(strike_every_call(&s, FAULT_LOSE, true), 3);
        if (case_ranks() > 1)
            cr_assert_geq(strike_every_call(&s, FAULT_FAIL, case_rank() == case_ranks() - 1), 4);
    }
}

CASE(faults, partial_and_interrupted_calls_are_continued) {
    const scene s = new_scene((qcu_write_params){.format = QCU_FORMAT_ILDG});
    qcu_gauge *gauge = new_gauge(s.w, 0);
    arm(&s, FAULT_STUTTER, 1, true);
    OK(s.w, qcu_gauge_write(s.w->context, s.gauge, s.path, &s.params));
    OK(s.w, qcu_gauge_read(s.w->context, gauge, s.path, NULL, NULL));
    fault.folder[0] = '\0';
    cr_assert(fault.calls > 100 && same_files(s.path, s.new) &&
              same_link_bits(s.w, links_of(s.w, gauge), links_of(s.w, s.gauge)));
}

/* What NFS and a power cut need: one writer, which closes before anyone reads; the name after the
 * content; and the folder last. */
CASE(faults, the_content_is_flushed_and_read_back_before_the_name_and_the_name_before_success) {
    for (int overwrite = 0; overwrite < 2; ++overwrite) {
        const scene s = new_scene((qcu_write_params){.overwrite = overwrite});
        arm(&s, FAULT_NONE, 0, true);
        OK(s.w, write_and_disarm(&s));
        cr_assert_str_eq(fault.trace,
                         case_rank() > 0
                             ? "stat open read close "
                             : formatted("stat open stat write fsync close open read close %s open "
                                         "fsync close ",
                                         overwrite ? "stat chmod rename" : "link unlink"));
    }
}

/* The limit is real, and each rank meets it in turn: in the head, in the links and in the foot. */
CASE(faults, a_full_disk_is_an_error_that_keeps_the_old_file) {
    const scene s = new_scene((qcu_write_params){QCU_FORMAT_ILDG, .overwrite = true});
    size_t size = 0;
    struct rlimit limit;
    cr_assert(file_bytes(s.new, &size) && getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
              signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    const size_t rooms[] = {100, size / 2, size - size / 8, size - 1000, size - 1};
    for (int i = 0; i < COUNT(rooms); ++i) {
        arm(&s, FAULT_NONE, 0, true);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){rooms[i], limit.rlim_max});
        const qcu_status status = write_and_disarm(&s);
        setrlimit(RLIMIT_FSIZE, &limit);
        FAILS(s.w, status, QCU_ERROR_FILE, "too large");
        cr_assert(same_files(s.path, s.old) && files_in(s.folder) == 1);
    }
}

CASE(faults, long_names_and_colons_work) {
    const scene s = new_scene((qcu_write_params){0});
    char longest[NAME_MAX + 2] = "";
    memset(longest, 'n', NAME_MAX);
    const char *const names[] = {"run_12:30.nersc", "ufs:f", longest};
    for (int i = 0; i < COUNT(names); ++i) {
        const char *path = formatted("%s/%s", s.folder, names[i]);
        OK(s.w, qcu_check_write(s.w->context, path, NULL));
        OK(s.w, qcu_gauge_write(s.w->context, s.gauge, path, NULL));
        OK(s.w, qcu_gauge_read(s.w->context, new_gauge(s.w, 0), path, NULL, NULL));
        cr_assert(same_files(path, s.new) && files_in(s.folder) == i + 1);
    }
    longest[NAME_MAX] = 'n';
    FAILS(s.w, qcu_check_write(s.w->context, formatted("%s/%s", s.folder, longest), NULL),
          QCU_ERROR_FILE, "too long");
}

/* As on nodes with disks of their own, one name leads the last rank to another folder. */
CASE(faults, a_rank_that_sees_another_folder_fails_the_call_on_all) {
    use_colours(2);
    const scene s = new_scene((qcu_write_params){QCU_FORMAT_SU2HMC, .overwrite = true});
    const char *other = new_folder();
    qcu_context *context = s.w->context;
    char start[PATH_MAX];
    OK(s.w, qcu_gauge_write(context, new_gauge(s.w, 0.5), formatted("%s/field", other), &s.params));
    arm(&s, FAULT_NONE, 0, true);
    fault.folder[0] = '\0';
    cr_assert(getcwd(start, sizeof start) &&
              chdir(case_rank() > 0 && case_rank() == case_ranks() - 1 ? other : s.folder) == 0);
    const bool alone = case_ranks() == 1;
    const qcu_status written = alone ? QCU_OK : QCU_ERROR_FILE;
    const char *words = alone ? "" : "must share the folder";
    FAILS(s.w, qcu_gauge_read(context, new_gauge(s.w, 0), "field", NULL, NULL),
          alone ? QCU_OK : QCU_ERROR_MISMATCH, alone ? "" : "which file");
    FAILS(s.w, qcu_check_write(context, "field", &s.params), written, words);
    FAILS(s.w, qcu_gauge_write(context, s.gauge, "field", &s.params), written, words);
    cr_assert(chdir(start) == 0 && same_files(s.path, alone ? s.new : s.old));
    cr_assert_eq(files_in(s.folder) + files_in(other), 2);
}

CASE(faults, ranks_that_disagree_on_path_or_params_get_one_status) {
    const scene s = new_scene((qcu_write_params){0});
    const bool odd = case_rank() == 1, alone = case_ranks() == 1;
    const qcu_status status = alone ? QCU_OK : QCU_ERROR_MISMATCH;
    const char *words = alone ? "" : "the ranks disagree";
    qcu_labels *labels = case_memory(1, sizeof *labels);
    labels->text[QCU_LABEL_LFN][0] = odd ? 'a' : 'b';
    const qcu_write_params rows[] = {{.overwrite = odd},  {.note = odd ? "a" : "b"},
                                     {.trajectory = odd}, {.seed = odd},
                                     {.two_rows = odd},   {.labels = labels}};
    for (int i = 0; i <= COUNT(rows); ++i) {
        const char *path = formatted("%s/%d", s.folder, i + (i == COUNT(rows) && odd));
        const qcu_write_params *params = i < COUNT(rows) ? &rows[i] : NULL;
        FAILS(s.w, qcu_check_write(s.w->context, path, params), status, words);
        FAILS(s.w, qcu_gauge_write(s.w->context, s.gauge, path, params), status, words);
    }
    cr_assert_eq(files_in(s.folder), alone ? COUNT(rows) + 1 : 0);
    qcu_gauge *gauge = new_gauge(s.w, 0);
    FAILS(s.w, qcu_gauge_read(s.w->context, gauge, odd ? s.old : s.new, NULL, NULL), status, words);
    FAILS(s.w,
          qcu_gauge_read(s.w->context, gauge, s.new, &(qcu_file_params){.ignore_checksum = odd},
                         NULL),
          status, words);
}

CASE(faults, a_pipe_without_a_writer_is_refused_at_once) {
    const char *path = formatted("%s/pipe", new_folder());
    qcu_file_info info;
    cr_assert(case_rank() != 0 || mkfifo(path, 0600) == 0);
    wait_for_all_ranks();
    cr_assert(qcu_file_inspect(path, NULL, &info) == QCU_ERROR_FILE &&
              strstr(info.message, "is a pipe"));
}
