/* The site maths that depends on the gauge group. */
#include "matrix.inc.h"
#include "link_forms.inc.h"
#include "spinor.inc.h"
#include "clover.inc.h"

#include "algebra.inc.h"
