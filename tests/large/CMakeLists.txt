# Not among the `tests`: tests/large/run builds it, and gives it a server.
add_executable(large_test EXCLUDE_FROM_ALL large_test.cc)
target_link_libraries(large_test PRIVATE stridewise_client GTest::gmock GTest::gtest_main)
