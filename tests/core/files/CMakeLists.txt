stridewise_test(files SOURCES files_test.cc USES stridewise_files)
