/* Ends one instantiation of each_shape.inc.h. */
#undef QCU_ANY_SHAPE
#undef QCU_S
#undef QCU_PORTION
#undef QCU_FOR_PORTIONS
#undef QCU_FOR_NUMBERS
#undef QCU_VALUES
#undef QCU_GET
#undef QCU_PUT
