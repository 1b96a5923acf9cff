stridewise_library(campaign
  SOURCES
    choices.cc disk.cc evidence.cc finding_folder.cc fuzz.cc gen.cc gradients.cc known.cc
    ledger.cc merge.cc reduce.cc results.cc schedule.cc settings.cc state.cc totals.cc
    report/coverage_table.cc report/finding_card.cc report/finding_text.cc report/junit.cc
    report/markup.cc report/page.cc report/publish.cc report/terminal.cc
  USES stridewise_cli stridewise_folder_proto)
target_link_libraries(stridewise_campaign PRIVATE nlohmann_json::nlohmann_json)
