#include "base/program.h"
#include "base/text.h"
#include "feat/audio.h"
#include "feat/simulation.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Makes up noise or music, from which a model can learn what is not speech.\n"
      "Usage: simulate-sound [options] noise|music <file-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    int rate = 16000;
    double seconds = 5, level = -30;
    int64_t seed = 0;
    options.Add("rate", &rate, "Samples in a second");
    options.Add("seconds", &seconds, "The length");
    options.Add("level", &level, "The power, in decibels from full scale");
    options.Add("seed", &seed, "Decides all else");
    const auto args = options.Parse(2);
    if (args[0] != "noise" && args[0] != "music")
      Fail("the sound is noise or music, not {}", Excerpt(args[0]));
    if (rate < 1000 || rate > 192000) Fail("--rate must be from 1000 to 192000");
    if (!(seconds >= 0.01 && seconds <= 3600)) Fail("--seconds must be from 0.01 to 3600");
    if (!(level <= 0)) Fail("--level cannot be above 0");

    const auto length = static_cast<int>(seconds * rate);
    auto samples = (args[0] == "noise" ? SimulateNoise : SimulateMusic)(rate, length, Random(seed, "sound"));
    const auto gain = static_cast<float>(32768 * std::pow(10, level / 20));
    for (float& sample : samples) sample *= gain;
    WriteObject(args[1], Audio{rate, Matrix(1, length, std::move(samples))}, true);
  });
}
