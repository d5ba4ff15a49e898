# Finds the suites in the sources. Each runs on one rank, and one made of CASEs also on many.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
foreach(source ${sources})
    file(STRINGS ${source} lines REGEX "^(CASE|Test)\\(")
    list(TRANSFORM lines REPLACE "^([A-Za-z]+)\\(([a-z0-9_]+),.*" "\\1 \\2")
    foreach(line ${lines})
        string(REGEX REPLACE ".* " "" suite ${line})
        list(APPEND suites ${suite})
        if(line MATCHES "^CASE" AND NOT source MATCHES "/tests/(programs|backend)/[^/]*$")
            list(APPEND rank_suites ${suite})
        endif()
    endforeach()
endforeach()
list(REMOVE_DUPLICATES suites)
list(REMOVE_ITEM suites ranks)
list(REMOVE_DUPLICATES rank_suites)
list(FILTER rank_suites EXCLUDE REGEX "^(conformance|long$|physics$)")

# These have no use for ranks, are too slow on them, or have grids of their own in Grids.cmake.
list(REMOVE_ITEM rank_suites site geometry statistics hard adaptive fuzz endurance conventions memory
     starvation threads published rational_functions rational_terms doublets determinants stout_dynamics flow link_smearing link_loops gauge_fixing hadrons diquarks field_files eigenpairs
     staggered_links staggered_forms staggered_solves staggered_forces staggered_dynamics
     wall_forms wall_solves wall_identities wall_forces wall_dynamics)
# Quick enough for sixteen ranks.
set(quick_suites grid layout sources compression observables arrays files batches gorkov tensors einsum smearing)
# Those that hold for two colours as they stand.
set(quick_su2_suites grid layout sources compression observables arrays batches tensors smearing)
set(su2_suites ${quick_su2_suites} blas generate forms identities clover methods failure callers fused shifts
    forces momenta dynamics rational_terms doublets stout_terms multigrid history ends diagonals bounded flow link_smearing link_loops gauge_fixing field_files
    staggered_links staggered_forms staggered_solves staggered_forces wall_forms wall_solves wall_forces)
