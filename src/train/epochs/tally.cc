#include "train/epochs/tally.h"

#include <array>
#include <cmath>

namespace jebena {
namespace {

constexpr std::array kSums = {&Tally::batches,        &Tally::skipped_utterances,
                              &Tally::utterances,     &Tally::audio_seconds,
                              &Tally::frames,         &Tally::labels,
                              &Tally::loss,           &Tally::tokens,
                              &Tally::token_errors,   &Tally::clipped_batches,
                              &Tally::gradient_norms, &Tally::waiting,
                              &Tally::forward,        &Tally::criterion,
                              &Tally::backward,       &Tally::updating,
                              &Tally::validating,     &Tally::saving};

std::string ClockTime(double seconds) {
  const int64_t whole = std::llround(seconds);
  return fmt::format("{:02}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

std::string NumberOrDash(double value, int decimals) {
  return std::isnan(value) ? "-" : fmt::format("{:.{}f}", value, decimals);
}

}  // namespace

Tally& Tally::operator+=(const Tally& other) {
  for (const auto sum : kSums) this->*sum += other.*sum;
  longest_target = std::max(longest_target, other.longest_target);
  return *this;
}

Tally Tally::Read(Reader& in) {
  Tally tally;
  in.Expect("<Tally>");
  for (const auto sum : kSums) tally.*sum = in.Double();
  tally.longest_target = in.Double();
  return tally;
}

void Tally::Write(Writer& out) const {
  out.Token("<Tally>");
  for (const auto sum : kSums) out.Double(this->*sum);
  out.Double(longest_target);
}

std::string ReportLine::ToString() const {
  const auto ms = [&](double sum) { return 1000 * sum / tally.batches; };
  const double utterances = std::max(tally.utterances, 1.0);
  // As in wav2letter, the forward pass includes the criterion's.
  std::string line = fmt::format(
      "epoch: {} | lr: {:.6f} | lrcriterion: {:.6f} | runtime: {} | bch(ms): {:.2f} | smp(ms): {:.2f} | "
      "fwd(ms): {:.2f} | crit-fwd(ms): {:.2f} | bwd(ms): {:.2f} | optim(ms): {:.2f} | loss: {} | "
      "train-TER: {:.2f}",
      epoch, rates.network, rates.transitions, ClockTime(runtime), ms(seconds), ms(tally.waiting),
      ms(tally.forward + tally.criterion), ms(tally.criterion), ms(tally.backward), ms(tally.updating),
      NumberOrDash(tally.MeanLoss(), 5), tally.TokenErrorRate());
  for (const auto& [name, error] : dev_errors)
    line += fmt::format(" | {}-TER: {}", name, NumberOrDash(error, 2));
  line += fmt::format(" | avg-isz: {:.0f} | avg-tsz: {:.0f} | max-tsz: {:.0f}", tally.frames / utterances,
                      tally.labels / utterances, tally.longest_target);
  line += tally.of_images() ? fmt::format(" | thrpt(lines/sec): {:.2f}", tally.utterances / seconds)
                            : fmt::format(" | hrs: {:.2f} | thrpt(sec/sec): {:.2f}",
                                          tally.audio_seconds / 3600, tally.audio_seconds / seconds);
  return line + fmt::format(" | valid(ms): {:.2f} | save(ms): {:.2f} | updates: {}/{} | left: {}",
                            ms(tally.validating), ms(tally.saving), updates, total_updates,
                            ClockTime(seconds_left));
}

}  // namespace jebena
