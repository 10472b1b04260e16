#include "bundle/int8_model.h"

#include "engine/int8.h"
#include "letters/letter_model.h"
#include "model/model.h"
#include "table/codec.h"

namespace jebena {
namespace {

template <class Model>
void Narrow(const std::string& file) {
  Model model = ReadObject<Model>(file);
  const int64_t count = ChooseInt8(model.network.Compile());
  if (count == 0)
    Fail("--int8 is for dense, TDNN and attention layers, and this network has no large one; leave it out");
  Log("{} of the network's {} parameters take a byte each", count, model.network.NumParameters());
  WriteObject(file, model);
}

}  // namespace

void NarrowToInt8(BundleWriter& writer) {
  (writer.staged().kind == "chain" ? Narrow<NnetModel> : Narrow<LetterModel>)(writer.Add("am/final.mdl"));
}

}  // namespace jebena
