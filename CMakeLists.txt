cmake_minimum_required(VERSION 4.4)
project(quarkiln VERSION 0.1.0 LANGUAGES C)

set(oldest_GNU 16)
set(oldest_Clang 22)
if(CMAKE_C_COMPILER_VERSION VERSION_LESS "${oldest_${CMAKE_C_COMPILER_ID}}")
  message(FATAL_ERROR "quarkiln needs GCC ${oldest_GNU} or Clang ${oldest_Clang}, and "
    "${CMAKE_C_COMPILER} is version ${CMAKE_C_COMPILER_VERSION}. Name a newer one in the "
    "variable CC, and delete ${PROJECT_BINARY_DIR}/CMakeCache.txt; see docs/building.md.")
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
option(QUARKILN_WERROR "Treat compiler warnings as errors" OFF)
option(QUARKILN_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(QUARKILN_FUZZ "Build the fuzz targets with libFuzzer (needs Clang)" OFF)

set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(GNUInstallDirs)
include(cmake/Flags.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Shaders.cmake)

# quarkiln_layer(FOLDER LIBRARY...): the folder's sources, but for main.c, as a static library.
function(quarkiln_layer folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  add_library(${folder} STATIC ${sources})
  target_link_libraries(${folder} PUBLIC ${ARGN})
endfunction()

quarkiln_layer(physics PkgConfig::GSL PkgConfig::MPFR PkgConfig::XXHASH m)
quarkiln_layer(validation physics OpenMP::OpenMP_C)
quarkiln_layer(gpu physics Vulkan::Vulkan)
quarkiln_embed_shaders(gpu)
quarkiln_layer(config physics PkgConfig::YAML PkgConfig::JANSSON)
quarkiln_layer(app config gpu validation hdf5::hdf5 LibXml2::LibXml2 PkgConfig::DEFLATE ZLIB::ZLIB Threads::Threads)
include(cmake/Mpi.cmake)
include(cmake/Report.cmake)

add_executable(quarkiln app/main.c)
target_link_libraries(quarkiln PRIVATE app)
include(cmake/Packaging.cmake)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
