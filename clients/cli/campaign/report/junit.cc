#include "clients/cli/campaign/report/junit.h"

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "clients/cli/campaign/report/finding_text.h"
#include "clients/cli/campaign/report/markup.h"
#include "clients/cli/campaign/report/terminal.h"
#include "clients/cli/campaign/state.h"
#include "clients/cli/campaign/totals.h"
#include "clients/cli/format.h"
#include "clients/cli/verdicts.h"

namespace stridewise::cli {
namespace {

// `inner` is XML.
std::string TestCase(const std::string& suite, const std::string& name, double seconds,
                     const std::string& inner) {
  return absl::StrFormat("    <testcase classname=\"%s\" name=\"%s\" time=\"%.3f\">%s</testcase>\n",
                         Escape(suite), Escape(name), seconds, inner);
}

std::string MessageAttribute(const std::string& message) {
  return absl::StrCat("message=\"",
                      absl::StrReplaceAll(Escape(Abridge(message)), {{"\n", "&#10;"}}), "\"");
}

// A finding has one name whether it is new or known, so that CI can follow it.
std::string TestName(const std::string& id, const std::string& signature) {
  return signature.empty() ? id : absl::StrCat(id, " ", signature);
}

std::string FailureElement(const StoredFinding& stored) {
  const v1::Judgement& judgement = stored.finding().judgement();
  Facts facts = BadElementFacts(judgement);
  for (auto& fact : FrequencyFacts(stored.record)) facts.push_back(std::move(fact));
  if (stored.record.has_origin()) {
    facts.emplace_back("replay", ReplayCommand(stored.record, stored.dir));
  }
  return absl::StrCat(
      "<failure type=\"", VerdictName(judgement.verdict()), "\" ",
      MessageAttribute(judgement.message()), ">",
      Escape(absl::StrCat(Abridge(JudgementText(judgement)), "\n\n",
                          Abridge(stored.finding().program()), "\n\n", FactsText(facts))),
      "</failure>");
}

std::string SkippedElement(const v1::Replay& known, const v1::Totals& totals) {
  const std::string state =
      StillFails(known)
          ? "still failing, hit by " + FormatCount(HitsOf(totals, known.current_id()), "program")
          : "unsupported";
  return absl::StrCat(
      "<skipped ", MessageAttribute(absl::StrCat("known, ", state, ": ", known.message())), "/>");
}

}  // namespace

std::string JUnitReport(const Results& results) {
  const std::string suite = "stridewise." + results.Target();
  const std::string error = results.finished
                                ? ""
                                : absl::StrCat("<error type=\"unfinished\" ",
                                               MessageAttribute(results.Shortfall()), "/>");
  std::string cases = TestCase(
      suite, results.shards.size() == 1 ? "campaign, shard " + results.shards[0] : "campaign",
      results.seconds,
      absl::StrCat(error, "<system-out>", Escape(ResultsText(results)), "</system-out>"));
  for (const StoredFinding& stored : results.findings) {
    cases += TestCase(suite, TestName(stored.id(), stored.finding().signature()), 0,
                      FailureElement(stored));
  }
  int skipped = 0;
  for (const v1::Replay& known : results.known) {
    const bool is_fixed = known.verdict() == v1::VERDICT_PASS;
    skipped += is_fixed ? 0 : 1;
    cases += TestCase(suite, TestName(known.id(), known.signature()), 0,
                      is_fixed ? "" : SkippedElement(known, results.totals));
  }
  std::string properties;
  for (const Setting& setting : results.Settings()) {
    absl::StrAppend(&properties, "      <property name=\"", Escape(setting.name), "\" value=\"",
                    Escape(setting.value), "\"/>\n");
  }
  const std::string counts =
      absl::StrFormat(R"(tests="%d" failures="%d" errors="%d" time="%.3f")",
                      1 + results.findings.size() + results.known.size(), results.findings.size(),
                      results.finished ? 0 : 1, results.seconds);
  return absl::StrCat(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"stridewise\" ", counts,
      ">\n  <testsuite name=\"", Escape(suite), "\" ", counts, " skipped=\"", skipped, "\">\n",
      properties.empty() ? "" : "    <properties>\n" + properties + "    </properties>\n", cases,
      "  </testsuite>\n</testsuites>\n");
}

}  // namespace stridewise::cli
