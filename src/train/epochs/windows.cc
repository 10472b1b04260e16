#include "train/epochs/windows.h"

namespace jebena {

std::vector<Members> PackWindows(const Batch& batch, const WhisperSetup& setup, bool first_alone) {
  struct Room {
    int frames, tokens;
  };
  const Room empty = {WindowFrames(setup), std::min(kWindowTokens, setup.decoder.positions) -
                                               static_cast<int>(setup.Prompt().size())};
  std::vector<Members> windows;
  std::vector<Room> left;
  for (int i = 0; i < std::ssize(batch.features); ++i) {
    const Room size = {batch.features[i].rows(), static_cast<int>(batch.utterances[i]->target.size())};
    const size_t window =
        std::ranges::find_if(
            left, [&](Room room) { return room.frames >= size.frames && room.tokens >= size.tokens; }) -
        left.begin();
    if (window == left.size()) {
      windows.emplace_back();
      left.push_back(first_alone && i == 0 ? Room{0, 0} : empty);
    }
    windows[window].push_back(i);
    left[window] = {left[window].frames - size.frames, left[window].tokens - size.tokens};
  }
  return windows;
}

WhisperWindow::WhisperWindow(const Batch& batch, const Members& members, const WhisperSetup& setup)
    : features(WindowFrames(setup), setup.encoder.mel_filters), given(setup.Prompt()) {
  // Each utterance's features were raised to 2 below its own top. Raising all to 2 below the window's gives
  // those of the joined audio, and of the silence after it.
  constexpr float kRange = 2, kOfSilence = -1.5F;
  std::ranges::fill(features.values(), kOfSilence);
  float* next = features.data();
  for (const int member : members) {
    next = std::ranges::copy(batch.features[member].values(), next).out;
    std::ranges::copy(batch.utterances[member]->target, std::back_inserter(given));
  }
  const float floor = std::ranges::max(features.values()) - kRange;
  for (float& value : features.values()) value = std::max(value, floor);
  wanted.assign(given.begin() + 1, given.end());
  wanted.push_back(setup.vocabulary.end);
}

int WindowsAtOnce(const Device& device, const WhisperSetup& setup, int piece_frames) {
  return device.own_memory() ? std::max(piece_frames / WindowFrames(setup), 1) : 1;
}

Request WindowRequest(Mode mode, const WhisperSetup& setup, const std::vector<int>& tokens) {
  Request request = WholeSequences(mode, std::vector(tokens.size(), WindowFrames(setup)));
  request.own_lengths[kTokensInput] = tokens;
  return request;
}

}  // namespace jebena
