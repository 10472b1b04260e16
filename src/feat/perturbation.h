// Changes of speed and volume, which wav.scp asks for with commands such as "wav-perturb --speed=0.9 a.wav -
// |".
#pragma once

#include <optional>
#include <string>

#include "feat/audio.h"

namespace jebena {

struct PerturbCommand {
  std::string file;
  double speed = 1;
  float volume = 1;
};
// Nothing if the shell would have more to do than split the words of one wav-perturb.
std::optional<PerturbCommand> RecognisePerturbCommand(const std::string& place);

// Rounds and clips the result as a 16-bit file would.
Audio Perturb(const Audio& audio, double speed, float volume);

// Reads a file or a command's output. A wav-perturb command, alone or with a simulated room after it, is
// carried out in this process, with the same result: starting a shell and a program would take several times
// as long as the work.
Audio LoadAudio(const std::string& place);

}  // namespace jebena
