/* Superseded by gather.inc.h, which neighbours.h instantiates. */
