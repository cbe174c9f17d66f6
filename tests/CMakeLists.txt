pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(NOT CMOCKA_FOUND)
  message(STATUS "cmocka was not found: the tests are left out")
  return()
endif()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC app PkgConfig::CMOCKA)
target_compile_definitions(test_support PUBLIC
  QUARKILN_SOURCE_DIR="${PROJECT_SOURCE_DIR}" QUARKILN_PROGRAM="$<TARGET_FILE:quarkiln>"
  QUARKILN_HAS_MPI=$<BOOL:${QUARKILN_MPI_LIBRARY}>)

# Each FOLDER/test_NAME.c is one cmocka program, and the test FOLDER_NAME.
file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c)
foreach(source IN LISTS test_sources)
  string(REGEX REPLACE "(.*)/test_(.*)\\.c" "\\1_\\2" name ${source})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_dependencies(${name} quarkiln)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# Lavapipe compiles fp64 differently without AVX-512, so cover that on every processor.
add_test(NAME gpu_fixed_point_without_avx512 COMMAND gpu_fixed_point)
set_tests_properties(gpu_fixed_point_without_avx512 PROPERTIES
  ENVIRONMENT GALLIUM_OVERRIDE_CPU_CAPS=avx)

add_subdirectory(faulty)
add_subdirectory(fuzz)
