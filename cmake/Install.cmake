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

# The same for pkg-config, relative to wherever it ends up, and as an archive from cpack.
file(RELATIVE_PATH headers_from_pc ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/qcu.pc.in qcu.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/qcu.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig COMPONENT headers)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT headers)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME qcu-${PROJECT_VERSION})
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};qcu;headers;/")
include(CPack)
