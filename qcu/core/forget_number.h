/* Ends one instantiation. */
#undef QCU_NUMBER
#undef QCU_STORED
#undef QCU_REAL
#undef QCU_SCALAR
#undef QCU_FIXED
#undef QCU_FLOAT
#undef QCU_LANES
#undef QCU_PRECISION
