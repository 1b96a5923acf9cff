#include "core/fuzz/minimize/ledger.h"

#include <algorithm>
#include <utility>

#include "core/fuzz/minimize/fingerprint.h"
#include "core/fuzz/minimize/likeness.h"
#include "core/fuzz/minimize/parts.h"
#include "core/status/macros.h"

namespace stridewise::minimize {
namespace {

using Entry = Ledger::Entry;

// To make the target fail again costs a restart or a timeout.
bool IsDear(const Symptom& symptom) {
  return symptom.verdict == Verdict::kCrash || symptom.verdict == Verdict::kHang;
}

// The programs of one call, each once.
class Docket {
 public:
  size_t Add(Program program) {
    const auto [entry, is_new] = positions_.emplace(Fingerprint(program), programs_.size());
    if (is_new) programs_.push_back(std::move(program));
    return entry->second;
  }

  absl::Status Hear(const Examiner& examiner) {
    std::vector<Trial> trials;
    trials.reserve(programs_.size());
    for (const Program& program : programs_) trials.push_back(TrialOf(program));
    ASSIGN_OR_RETURN(judgements_, examiner.Examine(trials));
    return absl::OkStatus();
  }

  bool Shows(size_t position, const Symptom& symptom) const {
    return SymptomOf(judgements_[position]) == symptom;
  }

 private:
  std::vector<Program> programs_;
  std::map<uint64_t, size_t> positions_;  // By fingerprint.
  std::vector<Judgement> judgements_;
};

// A node that looks like a finding's.
struct Site {
  size_t step = 0;
  Program alone;
  std::vector<const Entry*> entries;
};

// What is to be run for one suspect, as positions in the docket, and what follows from it.
class Inquiry {
 public:
  Inquiry(Suspect& suspect, absl::Span<const Site> sites, Cutter& cutter, Docket& docket,
          Allocator& allocator, bool thorough)
      : suspect_(suspect), thorough_(thorough) {
    std::vector<Program> others;
    size_t begin = 0;
    for (size_t i = 0; i <= sites.size(); ++i) {
      const size_t end = i < sites.size() ? sites[i].step : suspect.program.nodes.size();
      if (std::optional<Program> part = cutter.Part(begin, end)) others.push_back(*std::move(part));
      begin = end + 1;
    }
    if (!others.empty()) {
      if (std::optional<Program> rest = Join(others, allocator))
        rest_ = docket.Add(*std::move(rest));
    }
    for (const Site& site : sites) AddSite(site, docket, allocator);
  }

  // Whether a thorough inquiry would try more.
  bool has_more() const { return has_more_; }
  Suspect& suspect() const { return suspect_; }

  void Conclude(const Docket& docket) const {
    const auto fails = [&](size_t position) { return docket.Shows(position, suspect_.symptom); };
    if (rest_ && fails(*rest_)) return;
    const Entry* cause = nullptr;
    for (const Charge& charge : charges_) {
      if (!fails(charge.alone)) continue;
      const auto proven =
          std::find_if(charge.claims.begin(), charge.claims.end(), [&](const Claim& claim) {
            return std::all_of(claim.must_fail.begin(), claim.must_fail.end(), fails) &&
                   !(claim.must_pass && fails(*claim.must_pass));
          });
      if (proven == charge.claims.end()) return;
      if (cause == nullptr) cause = proven->entry;
    }
    if (cause == nullptr) cause = unproven_;
    if (cause != nullptr) suspect_.id = cause->id;
  }

 private:
  struct Claim {
    const Entry* entry;
    std::vector<size_t> must_fail;
    std::optional<size_t> must_pass;
  };
  struct Charge {
    size_t alone;
    std::vector<Claim> claims;
  };

  void AddSite(const Site& site, Docket& docket, Allocator& allocator) {
    std::vector<Claim> claims;
    for (const Entry* entry : site.entries) {
      const Trigger& trigger = entry->trigger;
      const bool is_single = trigger.program.nodes.size() == 1;
      if (!is_single || IsDear(trigger.symptom)) {
        if (unproven_ == nullptr) unproven_ = entry;
        if (is_single) return;
      } else if (!trigger.traits) {
        claims.push_back({entry});
      } else {
        std::vector<Proof> proofs = ProofsFor(trigger, site.alone, allocator);
        if (!thorough_ && proofs.size() > 1) {
          proofs.resize(1);
          has_more_ = true;
        }
        for (Proof& proof : proofs) {
          Claim& claim = claims.emplace_back(Claim{entry});
          for (Program& each : proof.must_fail)
            claim.must_fail.push_back(docket.Add(std::move(each)));
          if (proof.must_pass) claim.must_pass = docket.Add(*std::move(proof.must_pass));
        }
      }
    }
    charges_.push_back({docket.Add(site.alone), std::move(claims)});
  }

  Suspect& suspect_;
  bool thorough_;  // If not, only the likeliest proof is tried.
  bool has_more_ = false;
  std::optional<size_t> rest_;  // The program without the sites.
  std::vector<Charge> charges_;
  // The cause if no site fails alone: a finding of several ops, or one that is too dear to prove.
  const Entry* unproven_ = nullptr;
};

template <typename Filter>
std::vector<Site> FindSites(const Program& program, absl::Span<const Entry> entries,
                            std::optional<Cutter>& cutter, const Examiner& examiner,
                            const Filter& counts) {
  std::vector<Site> sites;
  for (size_t step = 0; step < program.nodes.size(); ++step) {
    std::optional<Program> alone;
    std::vector<const Entry*> alike;
    for (const Entry& entry : entries) {
      if (!counts(entry) || !HasOpsOf(entry.trigger, program, step)) continue;
      if (!cutter) cutter.emplace(program, examiner);
      if (!alone) alone = cutter->Part(step, step + 1);
      if (alone && alone->nodes.size() == 1 && HasTraitsOf(entry.trigger, *alone)) {
        alike.push_back(&entry);
      }
    }
    if (!alike.empty()) sites.push_back({step, *std::move(alone), std::move(alike)});
  }
  return sites;
}

}  // namespace

void Ledger::Add(const std::string& id, const std::string& signature,
                 std::optional<Trigger> trigger) {
  const std::string& first_id = ids_.emplace(signature, id).first->second;
  const bool has_trigger = std::any_of(entries_.begin(), entries_.end(), [&](const Entry& entry) {
    return SignatureOf(entry.trigger) == signature;
  });
  if (trigger && !has_trigger) entries_.push_back({first_id, *std::move(trigger)});
}

std::optional<std::string> Ledger::IdWith(const std::string& signature) const {
  const auto found = ids_.find(signature);
  return found == ids_.end() ? std::nullopt : std::optional(found->second);
}

absl::Status Ledger::Explain(absl::Span<Suspect* const> suspects) const {
  std::vector<Suspect*> open(suspects.begin(), suspects.end());
  for (const bool thorough : {false, true}) {
    Docket docket;
    std::vector<Inquiry> inquiries;
    for (Suspect* suspect : std::exchange(open, {})) {
      const size_t tried = thorough ? 0 : std::exchange(suspect->findings_tried, entries_.size());
      if (suspect->id || tried == entries_.size()) continue;
      std::optional<Cutter> cutter;
      const std::vector<Site> sites =
          FindSites(suspect->program, entries_, cutter, examiner_,
                    [&](const Entry& entry) { return entry.trigger.symptom == suspect->symptom; });
      const auto is_news = [&](const Site& site) {
        return site.entries.back() >= &entries_[tried];
      };
      if (std::any_of(sites.begin(), sites.end(), is_news)) {
        inquiries.emplace_back(*suspect, sites, *cutter, docket, examiner_.allocator, thorough);
      }
    }
    RETURN_IF_ERROR(docket.Hear(examiner_));
    for (const Inquiry& inquiry : inquiries) {
      inquiry.Conclude(docket);
      if (inquiry.has_more()) open.push_back(&inquiry.suspect());
    }
  }
  return absl::OkStatus();
}

std::optional<std::string> Ledger::Resembled(const Suspect& suspect) const {
  const Traits own = TraitsOf(suspect.program);
  for (const auto& [id, trigger] : entries_) {
    if (trigger.symptom != suspect.symptom) continue;
    if (!trigger.traits || (own.dtypes == trigger.traits->dtypes && own.Includes(*trigger.traits)))
      return id;
  }
  return std::nullopt;
}

bool Ledger::Attracts(const Program& program) const {
  std::optional<Cutter> cutter;
  for (const Site& site :
       FindSites(program, entries_, cutter, examiner_, [](const Entry&) { return true; })) {
    for (const Entry* entry : site.entries) {
      // Whether a cheap bug is in other dtypes too is worth finding out.
      const Trigger& trigger = entry->trigger;
      if (IsDear(trigger.symptom) || !trigger.traits || trigger.program.nodes.size() > 1 ||
          TraitsOf(site.alone).dtypes == trigger.traits->dtypes) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace stridewise::minimize
