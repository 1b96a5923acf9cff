stridewise_library(text
  SOURCES
    builtins.cc evaluator.cc expression_parser.cc functions.cc indexing.cc input_call.cc lexer.cc
    methods.cc names.cc number.cc object.cc operators.cc parse.cc print.cc size_calls.cc source.cc
    special_forms.cc syntax.cc token_stream.cc tracer.cc
  USES stridewise_program absl::str_format absl::strings)
