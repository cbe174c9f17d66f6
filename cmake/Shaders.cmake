# quarkiln_embed_shaders(TARGET): compiles gpu/shaders/NAME.comp into `Shader shader_NAME`, declared
# in the generated "shaders.h". A kernel is built in fp64, in fp32 too if it is listed here, and
# with and without subgroup operations if it has sums.
set(single_precision_shaders convert derivative_kick gauge_kick hop naik outer project settle sides
  staples stout update)

function(quarkiln_embed_shaders target)
  find_program(GLSLC glslc REQUIRED)
  set(folder ${PROJECT_BINARY_DIR}/generated)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/gpu/shaders/*.comp)
  set(header "#pragma once\n#include \"gpu/vulkan/shader.h\"\n")
  set(body "#include \"shaders.h\"\n")

  foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    file(STRINGS ${source} has_sums REGEX "#include \"sums.glsl\"")
    set(precisions 1)
    if(name IN_LIST single_precision_shaders)
      list(APPEND precisions 0)
    endif()
    set(variants "")
    foreach(full IN LISTS precisions)
      foreach(subgroups 0 1)
        if(subgroups EQUAL 0 OR has_sums)
          set(variant ${name}_${full}${subgroups})
          set(code ${folder}/${variant}.inc)
          add_custom_command(OUTPUT ${code} DEPENDS ${source} DEPFILE ${code}.d
            COMMAND ${GLSLC} -O -Werror --target-env=vulkan1.2 -mfmt=c -DFULL=${full}
              -DSUBGROUPS=${subgroups} -MD -MF ${code}.d -o ${code} ${source})
          target_sources(${target} PRIVATE ${code})
          string(APPEND body "static const uint32_t ${variant}[] =\n#include \"${variant}.inc\"\n;\n")
        endif()
        string(APPEND variants ", .variants[${full}][${subgroups}] = {${variant}, sizeof ${variant}}")
      endforeach()
    endforeach()
    string(APPEND header "extern Shader shader_${name};\n")
    string(APPEND body "Shader shader_${name} = {.name = \"${name}\"${variants}};\n")
  endforeach()

  file(CONFIGURE OUTPUT ${folder}/shaders.h CONTENT "${header}")
  file(CONFIGURE OUTPUT ${folder}/shaders.c CONTENT "${body}")
  target_sources(${target} PRIVATE ${folder}/shaders.c)
  target_include_directories(${target} SYSTEM PUBLIC ${folder})
endfunction()
