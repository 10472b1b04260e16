// ELAN's annotation files.
#include <algorithm>
#include <map>

#include "data/sentences.h"
#include "data/timed_text.h"
#include "data/xml.h"

namespace jebena {
namespace {

class ElanFile {
 public:
  explicit ElanFile(pugi::xml_node root) {
    // The time in the recording at which the annotations' begins.
    const double origin = root.child("HEADER").child("MEDIA_DESCRIPTOR").attribute("TIME_ORIGIN").as_double();
    for (const pugi::xml_node slot : root.child("TIME_ORDER").children("TIME_SLOT")) {
      const pugi::xml_attribute value = slot.attribute("TIME_VALUE");
      times_[slot.attribute("TIME_SLOT_ID").value()] =
          value.empty() ? kUnaligned : (value.as_double() + origin) / 1000;
    }
    for (const pugi::xpath_node& found : root.select_nodes("TIER/ANNOTATION/*"))
      annotations_[found.node().attribute("ANNOTATION_ID").value()] = found.node();
  }

  // The parts of one annotation, which have no times of their own, are joined again.
  Tier TierOf(pugi::xml_node node) const {
    Tier tier{TidyTranscript(node.attribute("TIER_ID").value()), {}, !node.attribute("PARENT_REF").empty()};
    const std::string participant = TidyTranscript(node.attribute("PARTICIPANT").value());
    std::vector<Passage>& passages = tier.passages;
    pugi::xml_node last;
    for (const pugi::xml_node wrapper : node.children("ANNOTATION")) {
      const pugi::xml_node timed = TimedParent(wrapper.first_child());
      const double begin = TimeOf(timed, "TIME_SLOT_REF1");
      if ((std::exchange(last, timed) != timed && begin != kUnaligned) || passages.empty())
        passages.push_back({begin, 0, "", participant.empty() ? tier.name : participant});
      passages.back().end = TimeOf(timed, "TIME_SLOT_REF2");
      passages.back().text =
          TidyTranscript(passages.back().text + " " + wrapper.first_child().child_value("ANNOTATION_VALUE"));
    }
    std::erase_if(passages, [](const Passage& passage) { return passage.text.empty(); });
    for (const Passage& passage : passages) {
      if (!(passage.begin >= 0 && passage.end >= passage.begin))
        Fail("in the tier {}, {} has no proper times", Excerpt(tier.name), Excerpt(passage.text));
    }
    std::ranges::stable_sort(passages, {}, &Passage::begin);
    return tier;
  }

 private:
  static constexpr double kUnaligned = -1;

  pugi::xml_node TimedParent(pugi::xml_node annotation) const {
    for (size_t steps = 0; const pugi::xml_attribute parent = annotation.attribute("ANNOTATION_REF");
         ++steps) {
      if (!annotations_.contains(parent.value()) || steps > annotations_.size())
        Fail("the annotation {} leads to none with times", Excerpt(parent.value()));
      annotation = annotations_.at(parent.value());
    }
    return annotation;
  }

  double TimeOf(pugi::xml_node annotation, const char* end) const {
    const std::string slot = annotation.attribute(end).value();
    if (!times_.contains(slot)) Fail("there is no time slot {}", Excerpt(slot));
    return times_.at(slot);
  }

  std::map<std::string, double> times_;
  std::map<std::string, pugi::xml_node> annotations_;
};

}  // namespace

std::vector<Tier> ReadElan(const std::string& file) {
  const pugi::xml_document document = ReadXml(file);
  const pugi::xml_node root = document.child("ANNOTATION_DOCUMENT");
  if (!root) Fail("{} has no ANNOTATION_DOCUMENT, as ELAN's files do", file);
  return InContext(file, [&] {
    const ElanFile elan(root);
    std::vector<Tier> tiers;
    for (const pugi::xml_node tier : root.children("TIER")) tiers.push_back(elan.TierOf(tier));
    return tiers;
  });
}

}  // namespace jebena
