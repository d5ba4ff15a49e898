/* Includes QCU_COLOUR_TEMPLATE once per entry of QCU_COLOUR_LIST, or with QCU_EVERY_GROUP also for
 * the groups that the build leaves out. It sees QCU_GROUP and QCU_NC. */
#if defined(QCU_EVERY_GROUP) || !defined(QCU_WITHOUT_SU3)
#define QCU_GROUP su3
#define QCU_NC 3
#include QCU_COLOUR_TEMPLATE
#undef QCU_GROUP
#undef QCU_NC
#endif

#if defined(QCU_EVERY_GROUP) || !defined(QCU_WITHOUT_SU2)
#define QCU_GROUP su2
#define QCU_NC 2
#include QCU_COLOUR_TEMPLATE
#undef QCU_GROUP
#undef QCU_NC
#endif
