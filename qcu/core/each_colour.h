/* Includes QCU_COLOUR_TEMPLATE once per entry of QCU_COLOUR_LIST. It sees QCU_GROUP and QCU_NC. */
#define QCU_GROUP su3
#define QCU_NC 3
#include QCU_COLOUR_TEMPLATE
#undef QCU_GROUP
#undef QCU_NC
