stridewise_test(profile SOURCES profile_test.cc rewrite_test.cc USES stridewise_profile)
