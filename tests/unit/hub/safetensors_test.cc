#include "hub/safetensors.h"

#include "hub/json.h"
#include "support/support.h"

namespace jebena {
namespace {

std::string Framed(const std::string& header, const std::string& data) {
  const uint64_t length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + header + data;
}

std::string Described(const char* name, const char* type, const char* shape, int begin, int end) {
  return fmt::format(R"("{}": {{"dtype": "{}", "shape": [{}], "data_offsets": [{}, {}]}})", name, type, shape,
                     begin, end);
}

const std::string kThreeTypes =
    Framed("{" + Described("half", "F16", "2, 2", 0, 8) + "," + Described("brain", "BF16", "", 8, 10) + "," +
               Described("single", "F32", "1", 10, 14) + R"(, "__metadata__": {"format": "pt"}}  )",
           std::string("\x00\x3c\x00\xc1\x01\x00\xff\x7b\x20\xc0\x00\x00\xc0\x3f", 14));

TEST(Safetensors, ReadsThreeTypesAtAnyAlignment) {
  const ScratchFolder folder;
  const auto tensors = ListSafetensors(folder.Put("model", kThreeTypes));
  EXPECT_THAT(tensors.at("half").Read().values(), testing::ElementsAre(1, -2.5, 0x1p-24, 65504));
  EXPECT_EQ(tensors.at("half").Read().rows(), 2);
  EXPECT_EQ(tensors.at("brain").Read()(0, 0), -2.5);
  EXPECT_EQ(tensors.at("single").Read()(0, 0), 1.5);
}

TEST(Safetensors, RefusesWhatDoesNotAddUp) {
  const ScratchFolder folder;
  const auto list = [&](const std::string& entries) {
    return ListSafetensors(folder.Put("model", Framed("{" + entries + "}", "12345678")));
  };
  const std::string first = Described("a", "F32", "1", 0, 4);
  EXPECT_REFUSED(list(first), "leave a gap");
  EXPECT_REFUSED(list(first + "," + Described("b", "F32", "2", 0, 8)), "overlap");
  EXPECT_REFUSED(list(first + "," + Described("a", "F32", "1", 4, 8)), "twice");
  EXPECT_REFUSED(list(Described("a", "F32", "65536, 65536, 2", 0, 8)), "does not fit 8 bytes");
  EXPECT_REFUSED(list(Described("a", "F32", "3", 0, 12)), "cut short");
  EXPECT_REFUSED(list(Described("a", "I64", "1", 0, 8)).at("a").Read(), "its type is");
  EXPECT_REFUSED(ListSafetensors(folder.Put("model", "version https://git-lfs")), "git lfs");
}

TEST(Safetensors, DamageIsRefusedOrReadWithinTheFile) {
  const ScratchFolder folder;
  Random random(1, "damage");
  int refused = 0;
  for (int trial = 0; trial < 300; ++trial) {
    std::string bytes = kThreeTypes;
    bytes[random.Below(bytes.size())] = "0123456789-[]\"\xff"[random.Below(15)];
    try {
      for (const auto& entry : ListSafetensors(folder.Put("model", bytes)))
        EXPECT_LE(entry.second.Read().values().size(), 7);
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 150);
}

TEST(Json, NamesTheKeyOfAWrongValue) {
  const Json json = Json::Parse(R"({"a": {"b": [1, "2"]}, "none": null, "eps": 0.00001})", "config");
  EXPECT_REFUSED(json["a"]["b"].Ints(0, 9), R"(config: a.b.1 is '"2"', and should be a whole number)");
  EXPECT_REFUSED(json["none"]["deeper"].Text(), "none.deeper is missing");
  EXPECT_NO_THROW(json["eps"].Require("1e-5"));
  EXPECT_REFUSED(json["eps"].Require("1e-6"), "only 1e-6 is supported");
  EXPECT_REFUSED(Json::Parse(std::string(1000, '['), "config"), "nested too deeply");
}

}  // namespace
}  // namespace jebena
