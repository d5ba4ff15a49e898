# Installs the headers and a package for find_package(qcu).
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/qcu)
write_basic_package_version_file(qcuConfigVersion.cmake COMPATIBILITY SameMinorVersion
                                 ARCH_INDEPENDENT)
install(DIRECTORY qcu DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} COMPONENT headers)
install(TARGETS qcu EXPORT qcu)
install(EXPORT qcu NAMESPACE qcu:: FILE qcuConfig.cmake DESTINATION ${package_folder}
        COMPONENT headers)
install(FILES ${PROJECT_BINARY_DIR}/qcuConfigVersion.cmake DESTINATION ${package_folder}
        COMPONENT headers)
