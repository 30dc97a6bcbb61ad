find_package(GTest REQUIRED)
include(GoogleTest)

# A real MPI, to check datatype layouts against. It is a program of its own, since libsimgrid exports MPI's symbols too.
pkg_check_modules(Mpich REQUIRED IMPORTED_TARGET mpich)
add_executable(mpich_pack oracle/mpich_pack.cpp)
add_executable(pack_benchmark ../benchmarks/pack.cpp)
foreach(program mpich_pack pack_benchmark)
  target_link_libraries(${program} PRIVATE PkgConfig::Mpich)
  target_compile_definitions(${program} PRIVATE MPICH_SKIP_MPICXX)
  if(BREAKEVEN_SANITIZE)
    target_compile_options(${program} PRIVATE -fno-sanitize=all)
    target_link_options(${program} PRIVATE -fno-sanitize=all)
  endif()
endforeach()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/tests/oracle/")
add_executable(breakeven_tests ${sources})
link_all_rooms(breakeven_tests)
target_link_libraries(breakeven_tests PRIVATE GTest::gmock_main)
# Tests spend their time in the libraries, so their own code is not worth optimizing.
target_compile_options(breakeven_tests PRIVATE -O0)
target_compile_definitions(breakeven_tests PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}"
                                                   MPICH_PACK="$<TARGET_FILE:mpich_pack>")
add_dependencies(breakeven_tests mpich_pack)
gtest_discover_tests(breakeven_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 600)
