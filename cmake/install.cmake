# What `cmake --install` copies, and the Debian package that holds the same.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(libraries reel_engine reel_linalg reel_nn reel_prob reel_all)
set(entry_points cmake/reel.hpp)
if(REEL_BUILD_PROGRAM)
  list(APPEND libraries reel_report)
  list(APPEND entry_points apps/table/table.hpp)
  install(TARGETS reel)
  # Under the name that the manual and --help give them.
  install(DIRECTORY apps/examples DESTINATION ${CMAKE_INSTALL_DATADIR}/reel/apps)
endif()
install(TARGETS ${libraries} EXPORT reel-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})

reel_follow_includes(headers ${entry_points})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
foreach(header IN LISTS headers)
  cmake_path(GET header PARENT_PATH folder)
  string(REGEX REPLACE "^cmake$" "" folder ${folder})
  install(FILES ${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/reel/${folder})
endforeach()

set(package ${PROJECT_BINARY_DIR}/package)
set(destination ${CMAKE_INSTALL_LIBDIR}/cmake/reel)
if(NOT TARGET reel_mpi)
  set(REEL_MPI OFF)
endif()
configure_file(cmake/reel-config.cmake.in ${package}/reel-config.cmake @ONLY)
write_basic_package_version_file(${package}/reel-config-version.cmake
  COMPATIBILITY SameMinorVersion)
install(EXPORT reel-targets NAMESPACE reel:: DESTINATION ${destination})
install(FILES ${package}/reel-config.cmake ${package}/reel-config-version.cmake
  cmake/dependencies.cmake DESTINATION ${destination})

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

# dpkg-shlibdeps finds what the program loads. The static libraries need the -dev packages too.
file(READ cmake/packages.sh script)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cmake/packages.sh)
string(REGEX MATCH "link_packages=\\(([^)]*)\\)" _ "${script}")
string(REGEX REPLACE "[ \n]+" ", " depends "${CMAKE_MATCH_1}")
string(REGEX REPLACE "libboost[0-9.]+-dev" "\\0 | libboost-dev (>= 1.75)" depends "${depends}")
if(TARGET reel_mpi)
  string(APPEND depends ", libopenmpi-dev")
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "The Reel project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "automatic differentiation and scientific machine learning")
set(CPACK_PACKAGE_DESCRIPTION [[
A tensor and automatic differentiation engine in C++20 for the CPU: the reel
program, static libraries and headers for find_package(reel), and the manual.

The program and the linalg, nn and prob libraries link FFTW, which is under the
GNU GPL. The engine library alone does not. Reel itself states no licence.]])
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS ${depends})
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gnuplot-nox | gnuplot, graphviz, cmake (>= 3.25), g++, make")
# Whatever the umask of whoever makes the package.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
include(CPack)
