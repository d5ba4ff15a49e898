#include "model.h"

#include <stdio.h>

stated_action action_of(const model *m) {
    return (stated_action){
        .gauge = m->action, .quark = m->quark, .further = m->further, .boundary = m->boundary};
}

int ratio_count(const model *m) {
    int count = 0;
    while (count < MAX_RATIOS && m->heavy_kappas[count] != 0)
        ++count;
    return count;
}

int split_group(const model *m) {
    for (int i = 0; m->further.fermion.kind == MOBIUS && i < m->further.group_count; ++i)
        if (m->further.groups[i].flavours >= 2)
            return i;
    return -1;
}

bool has_term(const model *m, int place) {
    return place < PAIR            ? place < ratio_count(m)
           : place == PAIR         ? m->quark.kappa != 0
           : place < FIRST_DOUBLET ? place - FIRST_SINGLE < m->further.single_count
           : place < FIRST_GROUP   ? place - FIRST_DOUBLET < m->further.doublet_count
                                   : place - FIRST_GROUP < m->further.group_count;
}

term_name name_of_term(int place) {
    term_name name = {"pair"};
    if (place < PAIR)
        snprintf(name.text, sizeof name.text, "ratio%d", 1 + place);
    else if (place >= FIRST_GROUP)
        snprintf(name.text, sizeof name.text, "quark%d", 1 + place - FIRST_GROUP);
    else if (place >= FIRST_DOUBLET)
        snprintf(name.text, sizeof name.text, "doublet%d", 1 + place - FIRST_DOUBLET);
    else if (place > PAIR)
        snprintf(name.text, sizeof name.text, "single%d", 1 + place - FIRST_SINGLE);
    return name;
}
