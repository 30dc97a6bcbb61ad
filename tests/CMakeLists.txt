find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(breakeven_tests ${sources})
link_all_rooms(breakeven_tests)
target_link_libraries(breakeven_tests PRIVATE GTest::gmock_main)
# Tests spend their time in the libraries, so their own code is not worth optimizing.
target_compile_options(breakeven_tests PRIVATE -O0)
target_compile_definitions(breakeven_tests PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
gtest_discover_tests(breakeven_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
