// Finds a text in a recording of any length, where either may have much that the other lacks.
//
// Beside the text, the search has one rival: a free loop over all the model's sounds, which pays for each
// sound that it chooses. Every frame's scores are taken less the gain of that loop's best path. So the right
// words gain, since they need not pay; wrong words lose; and any other speech scores 0. Before each word a
// path may therefore become *lost*, at a price: it then takes any frames, and passes over any words at a
// small cost each.
//
// A beam around the best path would forget the true one whenever a false match ran ahead. Instead a token is
// pruned only against those at its own word or earlier, which could reach it by passing words over. Only a
// window of the text is alive, which widens while the best path is lost. Scores are not kept.
#pragma once

#include <deque>
#include <functional>

#include "matrix/matrix.h"

namespace jebena {

// A phone in its context, or a letter: a frame of `head`, and any number of `tail`. Those are columns of the
// scores.
struct Sound {
  static constexpr int kAnything = -1;  // As both columns, for a word that cannot be pronounced.
  static constexpr int kPause = -2;     // As the symbol.

  auto operator<=>(const Sound&) const = default;  // NOLINT(modernize-use-nullptr)

  int head, tail;
  int symbol;
};

struct SoundSet {
  std::vector<Sound> all;
  // As with CTC: the head may be repeated, and the tail is silent.
  bool spikes = false;
};

// The ways to say a word. Those that are one pause may come before it, any number of times.
using Ways = std::vector<std::vector<Sound>>;

struct Stretch {
  static constexpr int kLost = -3;  // As the symbol: the speech within a lost stretch.

  int word;  // If it is lost, the first that had not been said.
  int symbol;
  int first_frame, end_frame;
  // The log of its likelihood over that of the loop's best sounds; at most about 0.
  float fit;
};

class TextSearch {
 public:
  // `ways` is also asked for the word behind the last, which is only pauses.
  TextSearch(SoundSet sounds, int words, std::function<Ways(int word)> ways, double frame_seconds);

  void Advance(ConstMatrixView scores);
  // The best path, in order, without its pauses.
  std::vector<Stretch> Finish();

 private:
  static constexpr double kNever = -1e30;

  struct Token {
    double score = kNever;
    int link = -1;
    int sound_end = 0;
  };
  // A path's step into a sound, or into being lost.
  struct Link {
    Token from;
    int frame, word, symbol;
  };
  struct Cell {
    Sound sound;
    bool is_first, is_last;
    Token head = {}, tail = {};
  };
  struct Place {
    std::vector<Cell> cells;
    Token lost = {};
    Token after_pause = {}, after_word = {};
    double best = kNever;
  };

  static const Token& Better(const Token& a, const Token& b) { return b.score > a.score ? b : a; }
  // Returns the gain of the loop.
  float AdvanceLoop(std::span<const float> scores);
  void AdvanceText(std::span<const float> scores, float reference);
  void AdvanceCells(int word, const Token& entry, double floor, std::span<const float> scores,
                    float reference);
  Token Enter(const Token& from, int word, int symbol);
  void MoveWindow();
  void DropDeadLinks();
  Place& PlaceOf(int word) { return places_[word - first_word_]; }
  int end_word() const { return first_word_ + static_cast<int>(places_.size()); }

  SoundSet sounds_;
  int words_;
  std::function<Ways(int)> ways_;
  double frame_seconds_;

  std::vector<float> loop_heads_, loop_tails_;
  std::vector<bool> is_speech_;  // By frame, as the loop hears it.
  int frame_ = 0, lost_frames_ = 0, found_frames_ = 0;
  int first_word_ = 0;
  std::deque<Place> places_;
  std::vector<Link> links_;
  size_t most_links_ = 0;
};

}  // namespace jebena
