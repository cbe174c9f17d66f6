# What `cmake --install` and the Debian package hold.
install(TARGETS quarkiln)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(DIRECTORY docs TYPE DOC FILES_MATCHING PATTERN "*.md" PATTERN "*.png" PATTERN "*.svg")
install(DIRECTORY runs DESTINATION ${CMAKE_INSTALL_DATADIR}/quarkiln USE_SOURCE_PERMISSIONS)
install(FILES docs/quarkiln.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES app/completion.bash RENAME quarkiln
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
# Debian's zsh looks in the first under /usr and in the second under /usr/local.
foreach(folder vendor-completions site-functions)
  install(FILES app/completion.zsh RENAME _quarkiln
    DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/${folder})
endforeach()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The quarkiln project" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "lattice-QCD ensembles with staggered quarks, on a GPU")
set(CPACK_PACKAGE_DESCRIPTION
  "Generates SU(3) gauge ensembles by rational hybrid Monte Carlo on a Vulkan
device or the CPU, measures on them, and analyses the results.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "mesa-vulkan-drivers | vulkan-icd")
if(QUARKILN_MPI_LIBRARY MATCHES "^libmpi\\.so") # loaded on demand, so that no tool finds the need
  string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", openmpi-bin")
endif()
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, python3-h5py")
include(CPack)
