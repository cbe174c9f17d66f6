# The program itself, with the calls that faults.c can make fail.
add_executable(faulty_quarkiln ${PROJECT_SOURCE_DIR}/app/main.c faults.c)
target_link_libraries(faulty_quarkiln PRIVATE app)
set_target_properties(faulty_quarkiln PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
foreach(call pwrite64 fsync fdatasync rename link unlink fcntl64 calloc vkQueueSubmit
    vkAllocateMemory gpu_backend_create reference_backend_create)
  target_link_options(faulty_quarkiln PRIVATE LINKER:--wrap=${call})
endforeach()
foreach(test app_crashes app_faults app_ranks app_stopping)
  add_dependencies(${test} faulty_quarkiln)
endforeach()
