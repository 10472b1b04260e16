#include "align/text_search.h"

#include <algorithm>
#include <cmath>

namespace jebena {
namespace {

// In nats. The loop pays about the entropy of a letter. Becoming lost, and being found again, are each a
// turn.
constexpr float kChoiceCost = 3, kTurnCost = 10;
// Passing a word over must cost enough that a later copy of a missing line is not worth the way.
constexpr double kSkipCost = 1, kLostFrameCost = 0.02;
// How far a token may lie behind an earlier word's, and behind the best.
constexpr double kBeam = 40, kLongestLag = 500;
// The window reaches so many words beyond the best path, and more for each second that it has been lost.
constexpr int kLeastReach = 200, kReachPerSecond = 500, kLongestReach = 10'000;
constexpr double kSecondsToBeSure = 3;

}  // namespace

TextSearch::TextSearch(SoundSet sounds, int words, std::function<Ways(int)> ways, double frame_seconds)
    : sounds_(std::move(sounds)),
      words_(words),
      ways_(std::move(ways)),
      frame_seconds_(frame_seconds),
      loop_heads_(sounds_.all.size(), kNever),
      loop_tails_(loop_heads_) {
  MoveWindow();
  places_[0].after_pause = {0};
}

// The loop's scores are kept relative to its best, so every sound may begin from 0.
float TextSearch::AdvanceLoop(std::span<const float> scores) {
  float best = kNever;
  bool is_speech = false;
  for (size_t i = 0; i < sounds_.all.size(); ++i) {
    const Sound& sound = sounds_.all[i];
    const bool is_pause = sound.symbol == Sound::kPause;
    float &head = loop_heads_[i], &tail = loop_tails_[i];
    tail = std::max(head, tail) + scores[sound.tail];
    head = std::max<float>(sounds_.spikes ? head : kNever, is_pause ? 0 : -kChoiceCost) + scores[sound.head];
    if (std::max(head, tail) <= best) continue;
    best = std::max(head, tail);
    is_speech = !is_pause && (!sounds_.spikes || head > tail);
  }
  for (float& score : loop_heads_) score -= best;
  for (float& score : loop_tails_) score -= best;
  is_speech_.push_back(is_speech);
  return best;
}

TextSearch::Token TextSearch::Enter(const Token& from, int word, int symbol) {
  links_.push_back({from, frame_, word, symbol});
  return {from.score, static_cast<int>(links_.size()) - 1, frame_};
}

void TextSearch::AdvanceCells(int word, const Token& entry, double floor, std::span<const float> scores,
                              float reference) {
  Place& place = PlaceOf(word);
  place.after_pause = place.after_word = {};
  // Backwards, so that each cell still finds the one before it at the last frame.
  for (auto cell = place.cells.rbegin(); cell != place.cells.rend(); ++cell) {
    const Token& before = cell->is_first ? entry : Better(cell[1].head, cell[1].tail);
    const Sound& sound = cell->sound;
    Token &head = cell->head, &tail = cell->tail;
    tail = Better(head, tail);
    if (tail.score < floor && before.score < floor) {
      head = tail = {};
      continue;
    }
    if (!sounds_.spikes) head = {};
    if (before.score >= std::max(floor, head.score)) head = Enter(before, word, sound.symbol);
    const bool is_anything = sound.head == Sound::kAnything;
    head.score += is_anything ? -kLostFrameCost : scores[sound.head] - reference;
    tail.score += is_anything ? -kLostFrameCost : scores[sound.tail] - reference;
    head.sound_end = frame_ + 1;
    if (!sounds_.spikes || is_anything) tail.sound_end = frame_ + 1;
    const Token& better = Better(head, tail);
    place.best = std::max(place.best, better.score);
    Token& after = sound.symbol == Sound::kPause ? place.after_pause : place.after_word;
    if (cell->is_last) after = Better(after, better);
  }
}

void TextSearch::AdvanceText(std::span<const float> scores, float reference) {
  Token after_word, passing;
  double rival = kNever;
  for (int word = first_word_; word < end_word(); ++word) {
    Place& place = PlaceOf(word);
    const Token arrived = Better(std::exchange(after_word, place.after_word), place.after_pause);
    Token lost = Better(place.lost, passing);
    if (arrived.score - kTurnCost > lost.score) {
      lost = Enter(arrived, word, Stretch::kLost);
      lost.score -= kTurnCost;
    }
    passing = {lost.score - kSkipCost, lost.link};
    place.lost = {lost.score - kLostFrameCost, lost.link};
    rival = std::max({rival - kSkipCost, place.best, arrived.score});
    place.best = place.lost.score;
    AdvanceCells(word, Better(arrived, {lost.score - kTurnCost, lost.link}), rival - kBeam, scores,
                 reference);
  }
}

// A path that has passed many words over is behind for a while even if it is right. So the window also holds
// the word whose path would be best if passing were free; but only until the best path is sure of itself,
// since a later copy of the text would keep up with it for ever.
void TextSearch::MoveWindow() {
  int best = first_word_, promising = first_word_;
  for (int word = first_word_; word < end_word(); ++word) {
    if (PlaceOf(word).best > PlaceOf(best).best) best = word;
    if (PlaceOf(word).best + kSkipCost * (word - promising) > PlaceOf(promising).best + 1e-3)
      promising = word;
  }
  if (!places_.empty()) {
    const Place& leader = PlaceOf(best);
    lost_frames_ = leader.best > leader.lost.score ? 0 : lost_frames_ + 1;
    found_frames_ = lost_frames_ > 0 ? 0 : found_frames_ + 1;
    if (found_frames_ * frame_seconds_ > kSecondsToBeSure) promising = best;
    for (; places_.front().best < leader.best - kLongestLag; ++first_word_) places_.pop_front();
  }
  const int reach =
      static_cast<int>(std::min<double>(kReachPerSecond * frame_seconds_ * lost_frames_, kLongestReach));
  const int end = std::min(std::max(best + reach, promising) + kLeastReach, words_ + 1);
  while (end_word() > end + kLeastReach) places_.pop_back();
  while (end_word() < end) {
    Place place;
    for (const std::vector<Sound>& way : ways_(end_word())) {
      for (const Sound& sound : way)
        place.cells.push_back({sound, &sound == &way.front(), &sound == &way.back()});
    }
    places_.push_back(std::move(place));
  }
}

// A link comes after the one that it goes on from, so one pass each way marks and moves them.
void TextSearch::DropDeadLinks() {
  const auto for_each_token = [&](const auto& use) {
    for (Place& place : places_) {
      for (Token* token : {&place.lost, &place.after_pause, &place.after_word}) use(*token);
      for (Cell& cell : place.cells) use(cell.head), use(cell.tail);
    }
  };
  constexpr int kDead = -1;
  std::vector<int> moved(links_.size(), kDead);
  const auto keep = [&](const Token& token) {
    if (token.link >= 0) moved[token.link] = 0;
  };
  const auto follow = [&](Token& token) {
    if (token.link >= 0) token.link = moved[token.link];
  };
  for_each_token(keep);
  for (size_t i = links_.size(); i-- > 0;) {
    if (moved[i] != kDead) keep(links_[i].from);
  }
  int kept = 0;
  for (size_t i = 0; i < links_.size(); ++i) {
    if (moved[i] == kDead) continue;
    follow(links_[i].from);
    links_[moved[i] = kept++] = links_[i];
  }
  links_.resize(kept);
  for_each_token(follow);
  most_links_ = links_.size() * 3 / 2 + (1 << 18);
}

void TextSearch::Advance(ConstMatrixView scores) {
  for (int row = 0; row < scores.rows(); ++row, ++frame_) {
    AdvanceText(scores.Row(row), AdvanceLoop(scores.Row(row)));
    MoveWindow();
    if (links_.size() > most_links_) DropDeadLinks();
  }
}

std::vector<Stretch> TextSearch::Finish() {
  Token best;
  double best_total = kNever;
  const auto consider = [&](const Token& token, int next_word, bool is_lost) {
    const double total =
        token.score - kSkipCost * (words_ - next_word) - (is_lost || next_word == words_ ? 0 : kTurnCost);
    if (total > best_total) best = token, best_total = total;
  };
  for (int word = first_word_; word < end_word(); ++word) {
    consider(PlaceOf(word).lost, word, true);
    consider(PlaceOf(word).after_pause, word, false);
    consider(PlaceOf(word).after_word, word + 1, false);
  }
  std::vector<Stretch> path;
  for (int end = frame_; best.link >= 0; best = links_[best.link].from) {
    const Link& link = links_[best.link];
    Stretch stretch{link.word, link.symbol, link.frame, best.sound_end,
                    static_cast<float>(best.score - link.from.score) - kChoiceCost};
    if (link.symbol == Stretch::kLost) {
      stretch.end_frame = end;
      while (stretch.end_frame > stretch.first_frame && !is_speech_[stretch.end_frame - 1])
        --stretch.end_frame;
      while (stretch.first_frame < stretch.end_frame && !is_speech_[stretch.first_frame])
        ++stretch.first_frame;
    }
    if (link.symbol != Sound::kPause) path.push_back(stretch);
    end = link.frame;
  }
  std::ranges::reverse(path);
  return path;
}

}  // namespace jebena
