#include "core/fuzz/templates/conflict.h"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_join.h"
#include "core/fuzz/templates/algebra.h"
#include "core/fuzz/templates/explorer.h"
#include "core/status/macros.h"

namespace stridewise::templates {
namespace {

// In steps of a solver, of which there are some tens of millions in a second.
constexpr int64_t kSurveyEffort = 3'000'000;
constexpr int64_t kExplanationEffort = 15 * kSurveyEffort;
constexpr int64_t kGlanceEffort = 10'000;

constexpr int kGlances = 4;
constexpr int kRandomSketches = 16;
constexpr size_t kMaxDemandsTold = 4;
constexpr size_t kMaxClausesTold = 40;

class Surveyor {
 public:
  Surveyor(const Script& script, Enforcement enforcement)
      : script_(script), enforcement_(std::move(enforcement)) {
    enforcement_.records = true;
  }

  Survey Run() && {
    survey_.outcome = Guess() ? Outcome::kFound : Enumerate();
    survey_.work = kSurveyEffort - effort_;
    return std::move(survey_);
  }

 private:
  // Where there are solutions, chance mostly meets one sooner than order does.
  bool Guess() {
    Climber climber(random_);
    for (int i = 0; i < kRandomSketches && effort_ > kSurveyEffort / 2; ++i) {
      Sketch sketch(script_, climber.Propose(), enforcement_);
      if (Examine(sketch, false) == Outcome::kFound) return true;
      if (sketch.decisions().empty()) break;
      climber.Failed(sketch);
    }
    return false;
  }

  // Counts through the decisions as an odometer does.
  Outcome Enumerate() {
    Outcome outcome = Outcome::kRefuted;
    std::vector<Decision> path;
    do {
      Sketch sketch(script_, {ToChoices(path)}, enforcement_);
      const Outcome own = Examine(sketch, true);
      if (own == Outcome::kFound) return own;
      if (own == Outcome::kUnknown) outcome = own;
      path = sketch.decisions();
      while (!path.empty() && path.back().value == path.back().range.high) path.pop_back();
      if (path.empty()) return outcome;
      ++path.back().value;
    } while (effort_ > 0);
    return Outcome::kUnknown;
  }

  Outcome Examine(Sketch& sketch, bool thoroughly) {
    effort_ -= sketch.cost();
    survey_.mistake.Update(sketch.mistake());
    for (const auto& [clause, demands] : sketch.clauses()) Record(clause, demands);
    const bool complete = sketch.end() == Sketch::End::kComplete;
    survey_.reach = std::max(survey_.reach, complete ? UINT32_MAX : sketch.reach());
    if (sketch.end() == Sketch::End::kMisfit) {
      survey_.misfits.emplace(sketch.reach(), sketch.misfit().message());
    }
    Ledger& ledger = sketch.ledger();
    const bool gave_up = ledger.solver().gave_up();
    if (sketch.end() == Sketch::End::kMistake) return Outcome::kUnknown;
    if (!complete && !gave_up) return Outcome::kRefuted;
    if (refuted_.contains(ledger.fingerprint())) return Outcome::kRefuted;
    Outcome outcome = Outcome::kUnknown;
    for (int i = 0; i < kGlances && !gave_up && outcome == Outcome::kUnknown; ++i) {
      outcome = Search(sketch, kGlanceEffort + (64 * std::ssize(ledger.definitions())));
    }
    if (outcome == Outcome::kUnknown && thoroughly && RefutedByAlgebra(ledger, effort_)) {
      outcome = Outcome::kRefuted;
    }
    if (outcome == Outcome::kUnknown && thoroughly && !gave_up) {
      outcome = Search(sketch, effort_ / 2);
    }
    if (outcome == Outcome::kRefuted) refuted_.insert(ledger.fingerprint());
    return outcome;
  }

  // Takes the variables in a new order each time, with those that have few values first.
  Outcome Search(Sketch& sketch, int64_t effort) {
    Ledger& ledger = sketch.ledger();
    std::vector<Dim> order;
    const Dims shuffled = random_.Permutation(std::ssize(ledger.free()));
    for (const bool is_narrow : {true, false}) {
      for (const int64_t i : shuffled) {
        const Dim dim = ledger.free()[i];
        if ((ledger.RangeOf(dim).high < INT16_MAX) == is_narrow) order.push_back(dim);
      }
    }
    const auto aim = [&](size_t /*place*/, Range range) {
      return std::max<int64_t>(range.low, 0) + random_.OneOf({0, 1, 1, 2, 6});
    };
    effort_ -= effort;
    const Outcome outcome = SearchSizes(ledger.solver(), order, aim, effort);
    effort_ += effort;
    if (outcome == Outcome::kFound) survey_.solution = sketch.Solution();
    return outcome;
  }

  void Record(const Clause& clause, const std::vector<std::string>& demands) {
    std::vector<std::string>& told = survey_.clauses[clause];
    for (const std::string& demand : demands) {
      if (demand.empty() || told.size() == kMaxDemandsTold) continue;
      if (!absl::c_linear_search(told, demand)) told.push_back(demand);
    }
  }

  const Script& script_;
  Enforcement enforcement_;
  Random random_{0};
  int64_t effort_ = kSurveyEffort;
  std::set<uint64_t> refuted_;  // Ledgers, which decisions about dtypes leave alike.
  Survey survey_;
};

// Waives clauses for as long as the rest still conflict.
class ConflictFinder {
 public:
  ConflictFinder(const Script& script, Survey survey, const StopToken& stop)
      : script_(script), stop_(stop), words_(survey.clauses), last_(std::move(survey)) {
    for (const auto& [clause, demands] : words_) {
      if (clause.kind != Clause::Kind::kOneOf) kept_.insert(clause);
    }
  }

  absl::Status Explain() && {
    const std::vector<Clause> all(kept_.begin(), kept_.end());
    RETURN_IF_ERROR(Waive(all));
    for (const Clause& clause : kept_) Blame(clause);
    // A misfit cannot be waived, as nothing can be evaluated past it. One that some alternative
    // gets past is no part of a conflict between sizes.
    for (const auto& [position, misfit] : last_.misfits) {
      if (kept_.empty() || position == last_.reach) blamed_.emplace(position, misfit);
    }
    for (const auto& [clause, demands] : words_) {
      if (clause.kind != Clause::Kind::kOneOf || effort_ <= 0) continue;
      RETURN_IF_ERROR(stop_.Check());
      if (Try({kept_, clause.position}).outcome == Outcome::kFound) Blame(clause);
    }
    return Invalid(Tell());
  }

 private:
  Survey Try(const Enforcement& enforcement) {
    Survey survey = SurveyTemplate(script_, enforcement);
    effort_ -= survey.work;
    return survey;
  }

  // All of `clauses` if that can be, else as many as can of each half.
  absl::Status Waive(absl::Span<const Clause> clauses) {
    RETURN_IF_ERROR(stop_.Check());
    if (effort_ <= 0) is_minimal_ = false;
    if (clauses.empty() || effort_ <= 0) return absl::OkStatus();
    std::set<Clause> rest = kept_;
    for (const Clause& clause : clauses) rest.erase(clause);
    Survey survey = Try({rest});
    const bool names_something = !rest.empty() || !survey.misfits.empty();
    if (names_something &&
        (survey.outcome == Outcome::kRefuted || survey.outcome == last_.outcome)) {
      kept_ = std::move(rest);
      last_ = std::move(survey);
    } else if (clauses.size() > 1) {
      RETURN_IF_ERROR(Waive(clauses.first(clauses.size() / 2)));
      return Waive(clauses.subspan(clauses.size() / 2));
    } else if (survey.outcome == Outcome::kUnknown) {
      is_minimal_ = false;
    }
    return absl::OkStatus();
  }

  void Blame(const Clause& clause) {
    const std::vector<std::string>& demands = words_.at(clause);
    const absl::Status words =
        Invalid(demands.empty() ? "this broadcasts its operands" : absl::StrJoin(demands, "; "));
    blamed_.emplace(clause.position, script_.source.Blame(clause.position, words).message());
  }

  std::string Tell() const {
    std::string text = absl::StrCat(
        script_.parse_options.file_name,
        last_.outcome == Outcome::kRefuted
            ? ": the template is unsatisfiable: no program meets these constraints, which conflict"
            : ": no solution was found within the search limit, though the template was not shown "
              "to have none; these constraints seem to conflict",
        is_minimal_ ? ":" : " (and fewer of them might):");
    size_t told = 0;
    for (const auto& [position, blame] : blamed_) {
      if (told == kMaxClausesTold) {
        return absl::StrCat(text, "\nand ", blamed_.size() - told, " more");
      }
      absl::StrAppend(&text, "\n", blame);
      ++told;
    }
    return text;
  }

  const Script& script_;
  const StopToken& stop_;
  Clauses words_;
  std::set<Clause> kept_;
  Survey last_;  // Of the clauses that are kept.
  int64_t effort_ = kExplanationEffort;
  bool is_minimal_ = true;
  std::multimap<text::Position, std::string> blamed_;
};

}  // namespace

Survey SurveyTemplate(const Script& script, const Enforcement& enforcement) {
  return Surveyor(script, enforcement).Run();
}

absl::Status ExplainConflict(const Script& script, Survey survey, const StopToken& stop) {
  return ConflictFinder(script, std::move(survey), stop).Explain();
}

}  // namespace stridewise::templates
