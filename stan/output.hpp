// CmdStan writes its draws as text, and the C library would take a tenth of a whole fit to format them.
// Streams format numbers by the program's locale, so this gives it one that is quicker. It writes the same digits.
#include <charconv>
#include <locale>

namespace output {

class Numbers : public std::num_put<char> {
  iter_type do_put(iter_type out, std::ios_base& stream, char fill, double value) const override {
    if (stream.width() || stream.precision() > 20 || stream.flags() & std::ios_base::floatfield) {
      return num_put::do_put(out, stream, fill, value);
    }
    char text[32];
    return std::copy(text, std::to_chars(text, std::end(text), value, std::chars_format::general, stream.precision()).ptr, out);
  }
};

inline const std::locale kFormer = std::locale::global(std::locale(std::locale(), new Numbers));

}  // namespace output
