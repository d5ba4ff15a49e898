/* All that the library exports. */
#ifndef PYQCU_ENTRY_POINTS_H
#define PYQCU_ENTRY_POINTS_H

#pragma GCC visibility push(default)
void applyInitQcu(address set_ptrs, address params, address argv);
void applyEndQcu(address set_ptrs, address params);
void testWilsonDslashQcu(address out, address in, address gauge, address set_ptrs, address params);
void applyWilsonDslashQcu(address out, address in, address gauge, address set_ptrs, address params);
void testCloverDslashQcu(address out, address in, address gauge, address set_ptrs, address params);
void applyCloverDslashQcu(address out, address in, address gauge, address set_ptrs, address params);
void applyWilsonBistabCgQcu(address out, address in, address gauge, address set_ptrs,
                            address params);
void applyWilsonBistabCgDslashQcu(address out, address in, address gauge, address set_ptrs,
                                  address params);
void applyWilsonCgQcu(address out, address in, address gauge, address set_ptrs, address params);
void applyWilsonCgDslashQcu(address out, address in, address gauge, address set_ptrs,
                            address params);
void applyLaplacianQcu(address out, address in, address gauge, address set_ptrs, address params);
void applyCloverQcu(address clover, address gauge, address set_ptrs, address params);
void applyCloversQcu(address clover, address clover_inv, address gauge, address set_ptrs,
                     address params);
void applyDslashQcu(address out, address in, address gauge, address clover, address set_ptrs,
                    address params);
void applyGaussGaugeQcu(address gauge, address set_ptrs, address params);
void applyCloverBistabCgQcu(address out, address in, address gauge, address clover_ee,
                            address clover_oo, address clover_ee_inv, address clover_oo_inv,
                            address set_ptrs, address params);
void applyCloverBistabCgDslashQcu(address out, address in, address gauge, address clover_ee,
                                  address clover_oo, address clover_ee_inv, address clover_oo_inv,
                                  address set_ptrs, address params);
void applyMultigridRestrictQcu(address out, address in, address vectors, address set_ptrs,
                               address params);
void applyMultigridProLongQcu(address out, address in, address vectors, address set_ptrs,
                              address params);
void applyMultigridCoarseDslashQcu(address out, address in, address hopping, address sitting,
                                   address set_ptrs, address params);
void applyMultigridCoarseDslashWideQcu(address out, address in, address sitting, address hop_nn,
                                       address hop_diag, address set_ptrs, address params);
void applyCloverMultigridQcu(address out, address in, address gauge, address clover_ee,
                             address clover_oo, address clover_ee_inv, address clover_oo_inv,
                             address set_ptrs, address params);
#pragma GCC visibility pop

#endif
