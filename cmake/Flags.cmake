include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 QUARKILN_VERSION="${PROJECT_VERSION}")

# No contraction: a result's bits must not depend on where the compiler finds a fused multiply-add.
add_compile_options(-ffp-contract=off -fno-math-errno
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wstrict-prototypes
  -Wmissing-prototypes -Wformat=2 -Wundef -Wvla)

# Complex products by the school formula, without a library call to rescue infinities.
add_compile_options(-fcx-limited-range)

set(CMAKE_COMPILE_WARNING_AS_ERROR ${QUARKILN_WERROR})
if(QUARKILN_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=address,undefined LINKER:--wrap=world_open)
  add_library(sanitizer OBJECT tests/sanitizer.c)
  link_libraries($<TARGET_OBJECTS:sanitizer>)
endif()
if(QUARKILN_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
