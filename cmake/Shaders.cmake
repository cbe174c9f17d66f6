# quarkiln_embed_shaders(TARGET): compiles gpu/shaders/NAME.comp into `Shader shader_NAME`, declared
# in the generated "shaders.h". A kernel is built in fp64 and in double-float, in fp32 too if it is
# listed here, and with and without each optional capability that it can use.
set(single_precision_shaders convert derivative_kick gauge_kick hop naik outer probe_fma probe_plain
  probe_rate project settle sides staples stout update)

# Appends the variant's array to `body` in the caller's scope.
function(quarkiln_compile_shader target source variant real subgroups atomics)
  set(code ${PROJECT_BINARY_DIR}/generated/${variant}.spv)
  # Inlining double-float takes the optimiser a minute a kernel, and the driver does it anyway.
  set(optimise $<IF:$<EQUAL:${real},2>,-O0,-O>)
  add_custom_command(OUTPUT ${code} DEPENDS ${source} DEPFILE ${code}.d
    COMMAND ${GLSLC} ${optimise} -Werror --target-env=vulkan1.2 -DREAL=${real}
      -DSUBGROUPS=${subgroups} -DINT64_ATOMICS=${atomics} -MD -MF ${code}.d -o ${code} ${source})
  target_sources(${target} PRIVATE ${code})
  string(APPEND body "alignas(uint32_t) static const unsigned char ${variant}[] = {\n"
    "#embed \"${variant}.spv\"\n};\n")
  return(PROPAGATE body)
endfunction()

function(quarkiln_embed_shaders target)
  find_program(GLSLC glslc REQUIRED)
  set(folder ${PROJECT_BINARY_DIR}/generated)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/gpu/shaders/*.comp)
  set(header "#pragma once\n#include \"gpu/vulkan/shader.h\"\n")
  set(body "#include \"shaders.h\"\n")

  foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    file(STRINGS ${source} has_sums REGEX "#include \"sums.glsl\"")
    file(STRINGS ${source} has_atomics REGEX "#include \"sums.glsl\"|kick\\(|accumulate\\(")
    set(reals 1 2)
    if(name IN_LIST single_precision_shaders)
      list(APPEND reals 0)
    endif()
    set(variants "")
    set(built "")
    foreach(real IN LISTS reals)
      foreach(subgroups 0 1)
        foreach(atomics 0 1)
          set(used_subgroups 0)
          set(used_atomics 0)
          if(has_sums)
            set(used_subgroups ${subgroups})
          endif()
          if(has_atomics)
            set(used_atomics ${atomics})
          endif()
          set(variant ${name}_${real}${used_subgroups}${used_atomics})
          if(NOT variant IN_LIST built)
            list(APPEND built ${variant})
            quarkiln_compile_shader(${target} ${source} ${variant} ${real} ${used_subgroups}
              ${used_atomics})
          endif()
          string(APPEND variants
            ", .variants[${real}][${subgroups}][${atomics}] = {${variant}, sizeof ${variant}}")
        endforeach()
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
