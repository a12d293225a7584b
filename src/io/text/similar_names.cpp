// Finds the input that a user meant by an unknown column title. The title is cut into words, and compared with each
// input's name and synonyms. The strongest Likeness wins. `folded_name`, at the end, normalises users' own names.
#include "io/text/similar_names.hpp"

#include <algorithm>
#include <array>
#include <boost/locale/utf.hpp>
#include <cstdint>
#include <iterator>
#include <numeric>
#include <stdexcept>
#include <vector>

#include "io/text/text.hpp"
#include "platform/system.hpp"

namespace certa::io {
namespace {

using Words = std::vector<std::string>;

struct Synonyms {
  std::string_view name;
  /// Separated by spaces.
  std::string_view terms;
};

/// What textbooks, libraries and trading systems call certa's inputs. Terms that the other rules find are left out, and
/// so are the columns that `certa price` adds, such as rho and theta, so that its output can be priced again.
constexpr auto synonyms = std::to_array<Synonyms>({
    // A book of options.
    {"contract", "style exercise_style product instrument"},
    {"type", "call_put put_call cp cp_flag flag right kind product instrument"},
    {"spot", "s s0 underlying stock current_price"},
    {"strike", "k x exercise_price"},
    {"expiry", "t tau ttm maturity expiration time_to_maturity exercise"},
    {"rate", "r risk_free interest"},
    {"dividend",
     "q yield div divs dvd div_yield div_yld divy dy carry cost_of_carry borrow repo convenience_yield "
     "payout_rate payout_yield"},
    {"volatility", "sigma iv"},
    {"quote", "price premium mid"},
    {"barrier", "knock_out knock_in ko trigger"},
    {"fixings",
     "n observations observation obs averaging_points averaging averages avg_points samples sampling "
     "monitoring resets nfix steps time_steps avg_freq averaging_frequency observation_frequency monitoring_frequency "
     "sampling_frequency"},
    {"past_fixings",
     "past_observations past_obs fixings_done fixings_so_far observed realised_fixings realized_fixings"},
    {"elapsed", "age seasoning time_passed"},
    {"average", "avg running_avg avg_so_far past_avg realised_avg realized_avg running_mean running_sum"},
    {"extreme",
     "extremum min max minimum maximum minmax s_min s_max min_spot max_spot spot_min spot_max running_min "
     "running_max running_low running_high historical_min historical_max min_so_far max_so_far observed_min "
     "observed_max"},
    {"exchange_rate", "fx fx_spot quanto"},
    {"exchange_volatility", "fx_vol fx_volatility"},
    {"foreign_rate", "rf r_foreign foreign_interest_rate"},
    {"mean_reversion", "kappa"},
    {"volatility_of_variance", "vol_of_vol volvol"},
    // The tables of a CVA run.
    {"id", "trade deal ref reference name counterparty"},
    {"counterparty", "cpty cpy client"},
    {"direction", "side position buy_sell long_short pay_receive pay_rec"},
    {"netting_set", "netting netting_group netting_agreement netset ns master_agreement agreement csa"},
    {"proposed", "what_if hypothetical candidate incremental"},
    {"currency", "ccy"},
    {"maturity", "end termination tenor"},
    {"notional", "nominal principal"},
    {"notionals",
     "notional_schedule amortisation amortization amortising amortizing amortisation_schedule "
     "amortization_schedule"},
    {"fixed_rate", "fixed coupon rate"},
    {"payments_per_year", "frequency freq payment_frequency pay_freq fixed_frequency fixed_freq"},
    {"float_payments_per_year",
     "float_frequency float_freq floating_frequency floating_payments_per_year float_tenor "
     "reset_frequency"},
    {"day_count", "dcc dc basis day_basis day_counter fixed_dcc fixed_basis fixed_day_count"},
    {"float_day_count", "float_dcc float_dc float_basis floating_day_count floating_dcc floating_basis"},
    {"start", "effective eff begin value_date accrual_start forward_start"},
    {"index", "benchmark reference_rate floating_rate float_rate projection_curve"},
    {"spread", "margin float_margin leg_margin"},
    {"other_currency", "other_ccy ccy2 currency2 second_currency counter_currency quote_currency"},
    {"other_notional", "notional2 second_notional"},
    {"other_fixed_rate", "other_rate other_coupon fixed_rate2"},
    {"other_index", "index2"},
    {"other_spread", "other_margin spread2"},
    {"resets", "resetting resettable fx_reset mtm_reset"},
    {"option", "option_type call_put put_call"},
    {"settlement", "settle settle_type delivery cash_settled"},
    {"recovery", "rr lgd"},
    {"hazard_rate", "hazard intensity lambda"},
    {"cds_spread", "cds spread credit_spread"},
    {"time", "times tenor term maturity pillar"},
    {"minimum_transfer", "mta"},
    {"independent_amount", "ia im initial_margin indep indep_amt"},
    {"opening_balance", "balance collateral collateral_balance collateral_held initial_balance current_balance"},
    {"margin_period_days", "mpor mpr margin_period margin_period_of_risk cure_period"},
    {"payment", "pay date"},
    {"amount", "amt cash_flow fixed_amount"},
    {"end", "accrual_end period_end"},
    {"value", "rate fixing"},
});

/// Synonyms of one word that point to their input wherever they stand in a title, as do all those of several words.
constexpr auto distinctive_terms = std::to_array<std::string_view>(
    {"amortisation", "amortization", "averaging", "borrow", "dcc", "div", "divs", "divy", "dvd", "effective", "lgd",
     "mpor", "mta", "netset", "netting", "obs", "observation", "observations"});

/// Words that give the kind of a column's values or their unit, and not which input it is.
constexpr auto filler_words = std::to_array<std::string_view>(
    {"amount", "amt",    "annual", "bp",  "bps",     "code",  "count", "date", "dates", "days",
     "dt",     "id",     "in",     "is",  "level",   "n",     "name",  "nb",   "no",    "nr",
     "num",    "number", "of",     "pct", "percent", "price", "rate",  "the",  "time",  "value",
     "years",  "yield",  "yrs",    "aud", "cad",     "chf",   "eur",   "gbp",  "jpy",   "usd"});

/// Names that are parts of many unrelated titles, such as update_time and month_end.
constexpr auto common_words = std::to_array<std::string_view>({"date", "end", "id", "option", "time", "type", "value"});

/// No name is half as long, so a longer title is a sentence, and is not compared.
constexpr std::size_t max_title_length = 100;
/// Shorter words are often one edit apart by chance, as are "rate" and "date".
constexpr std::size_t min_length_for_one_edit = 5;
/// From this length on, a name is also found inside a longer word, or with two edits.
constexpr std::size_t min_distinctive_length = 7;
constexpr std::size_t min_abbreviation_length = 3;

/// A ranking, from the weakest resemblance to the strongest. Its values are compared.
enum class Likeness : std::uint8_t { none, distant, contains_name, misspelt, same_but_for_fillers, same };

bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
char lowered(char c) { return is_upper(c) ? static_cast<char>(c - 'A' + 'a') : c; }

bool is_among(std::span<const std::string_view> list, std::string_view word) {
  return std::ranges::find(list, word) != list.end();
}

/// Digits form words of their own. A capital starts a word, unless it continues an abbreviation, as X does in FXStart.
bool continues_word(char previous, char c, char next) {
  if (is_digit(c)) {
    return is_digit(previous);
  }
  if (is_lower(c)) {
    return is_lower(previous) || is_upper(previous);
  }
  return is_upper(previous) && !is_lower(next);
}

/// The title's words in lower case: "FXStartDate (UTC)" gives fx, start, date and utc.
Words words_of(std::string_view title) {
  Words words;
  for (std::size_t i = 0; i < title.size(); ++i) {
    const char c = title[i];
    if (!is_upper(c) && !is_lower(c) && !is_digit(c)) {
      continue;
    }
    const char previous = i > 0 ? title[i - 1] : ' ';
    const char next = i + 1 < title.size() ? title[i + 1] : ' ';
    if (!continues_word(previous, c, next)) {
      words.emplace_back();
    }
    words.back() += lowered(c);
  }
  return words;
}

std::string joined(const Words& words) { return std::accumulate(words.begin(), words.end(), std::string()); }

/// The title's words, less the filler words that the term does not have itself.
Words without_fillers(Words title, const Words& term) {
  std::erase_if(title, [&](const std::string& word) {
    return is_among(filler_words, word) && std::ranges::find(term, word) == term.end();
  });
  return title;
}

/// As in "startdate" and "nobs". A term of one or two letters would be found in unrelated words.
bool is_run_together_with_filler(const std::string& title, const std::string& term) {
  return term.size() >= min_abbreviation_length &&
         ((title.starts_with(term) && is_among(filler_words, title.substr(term.size()))) ||
          (title.ends_with(term) && is_among(filler_words, title.substr(0, title.size() - term.size()))));
}

bool abbreviates(const Words& title, const Words& name) {
  return std::ranges::equal(title, name, [](const std::string& start, const std::string& word) {
    return start == word || (start.size() >= min_abbreviation_length && word.starts_with(start));
  });
}

bool contains(const Words& title, const Words& term) { return !std::ranges::search(title, term).empty(); }

/// How a title compares with a name or with one of its synonyms.
Likeness likeness_to_term(const Words& title, const Words& term) {
  const std::string term_text = joined(term);
  if (joined(title) == term_text) {
    return Likeness::same;
  }
  return joined(without_fillers(title, term)) == term_text || is_run_together_with_filler(joined(title), term_text)
             ? Likeness::same_but_for_fillers
             : Likeness::none;
}

Likeness likeness_to_synonyms(const Words& title, std::string_view name) {
  const auto entry = std::ranges::find(synonyms, name, &Synonyms::name);
  Likeness best = Likeness::none;
  std::string_view terms = entry == synonyms.end() ? "" : entry->terms;
  while (!terms.empty()) {
    const std::string_view term = terms.substr(0, terms.find(' '));
    terms.remove_prefix(std::min(term.size() + 1, terms.size()));
    // A synonym never outranks the name of another input.
    const Words term_words = words_of(term);
    best = std::max(best, std::min(likeness_to_term(title, term_words), Likeness::same_but_for_fillers));
    if ((term_words.size() > 1 || is_among(distinctive_terms, term)) && contains(title, term_words)) {
      best = std::max(best, Likeness::contains_name);
    }
  }
  return best;
}

Likeness likeness_to_name(const Words& title, std::string_view name) {
  const Words name_words = words_of(name);
  const Likeness exact = likeness_to_term(title, name_words);
  if (exact != Likeness::none || is_among(common_words, name)) {
    return exact;
  }
  const Words core = without_fillers(title, name_words);
  const std::string name_text = joined(name_words);
  if (abbreviates(core, name_words) ||
      (name_text.size() >= min_length_for_one_edit && is_within_edits(joined(core), name_text, 1))) {
    return Likeness::misspelt;
  }
  const bool is_distinctive = name_text.size() >= min_distinctive_length;
  if (contains(title, name_words) || (is_distinctive && joined(title).find(name_text) != std::string::npos)) {
    return Likeness::contains_name;
  }
  const auto is_misspelt_name = [&](const std::string& word) { return is_within_edits(word, name_text, 1); };
  return is_distinctive && (is_within_edits(joined(core), name_text, 2) || std::ranges::any_of(title, is_misspelt_name))
             ? Likeness::distant
             : Likeness::none;
}

Likeness likeness_of(const Words& title, std::string_view name) {
  return std::max(likeness_to_name(title, name), likeness_to_synonyms(title, name));
}

}  // namespace

std::optional<Resemblance> find_resemblance(std::string_view title, std::span<const std::string_view> absent,
                                            std::span<const std::string_view> present) {
  if (title.size() > max_title_length) {
    return std::nullopt;
  }
  const Words words = words_of(title);
  // Brackets usually hold a unit or a remark, as in "MTA (USD)".
  const Words words_before_bracket = words_of(title.substr(0, title.find_first_of("([")));
  std::string_view best_name;
  Likeness best = Likeness::none;
  // An absent input wins a tie, since overlooking it is what would change a result.
  for (const std::span<const std::string_view> names : {absent, present}) {
    for (const std::string_view name : names) {
      const Likeness likeness = std::max(likeness_of(words, name),
                                         std::min(likeness_of(words_before_bracket, name), Likeness::contains_name));
      if (likeness > best) {
        best = likeness;
        best_name = name;
      }
    }
  }
  if (best == Likeness::none) {
    return std::nullopt;
  }
  return Resemblance{.name = best_name, .is_close = best >= Likeness::misspelt};
}

bool is_within_edits(std::string_view first, std::string_view second, std::size_t max_edits) {
  if (first.size() > second.size() + max_edits || second.size() > first.size() + max_edits) {
    return false;
  }
  // Entry j of row i is the distance between the first i characters of `first` and the first j of `second`.
  std::vector<std::size_t> row(second.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> previous = row;
  std::vector<std::size_t> before_previous = row;
  for (std::size_t i = 1; i <= first.size(); ++i) {
    before_previous.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= second.size(); ++j) {
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (first[i - 1] == second[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && first[i - 1] == second[j - 2] && first[i - 2] == second[j - 1]) {
        row[j] = std::min(row[j], before_previous[j - 2] + 1);
      }
    }
  }
  return row.back() <= max_edits;
}

std::string folded_name(std::string_view name) {
  namespace utf = boost::locale::utf;
  std::string folded;
  const char* next = name.data();
  const char* const end = next + name.size();
  while (next != end) {
    const char* start = next;
    utf::code_point code = utf::utf_traits<char>::decode(next, end);
    if (code == utf::illegal || code == utf::incomplete) {
      // In Windows-1252, the value of a letter's byte is nearly always its code point.
      code = static_cast<unsigned char>(*start);
      next = start + 1;
    } else if (code >= U'\uff01' && code <= U'\uff5e') {
      code -= U'\uff01' - U'!';  // East Asian keyboards type these full-width forms of ASCII.
    }
    // A final hyphen is kept, since A- and A are different ratings.
    const bool separates_words =
        code <= U' ' || code == U'\u00a0' || code == U'\u3000' || code == U'_' || (code == U'-' && next != end);
    if (separates_words) {
      folded += folded.empty() || folded.ends_with(' ') ? "" : " ";
    } else if (code == U'\u00df') {
      folded += "SS";  // The capital of a sharp s is two letters.
    } else {
      utf::utf_traits<char>::encode(platform::capital_of(code), std::back_inserter(folded));
    }
  }
  folded.erase(folded.find_last_not_of(". ") + 1);
  // pandas writes the id 101 as 101.0 if its column has a blank, and a spreadsheet drops the zeros of 00101.
  const std::size_t digits = std::min(folded.find_first_not_of("0123456789"), folded.size());
  if (digits > 0 && (digits == folded.size() || folded.substr(digits) == ".0")) {
    folded.resize(digits);
    folded.erase(0, std::min(folded.find_first_not_of('0'), digits - 1));
  }
  return folded;
}

}  // namespace certa::io
