#include "fulmar/vehicle/shore_seal.h"

#include <fmt/ranges.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

#include <array>

#include "fulmar/core/error.h"
#include "fulmar/core/text.h"

namespace fulmar::shore {
namespace {

constexpr std::size_t kKeyBytes = 32;

}  // namespace

std::string with_tag(std::string_view body, std::string_view key) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> tag{};
  if (HMAC(EVP_sha256(), key.empty() ? "" : key.data(), static_cast<int>(key.size()),
           reinterpret_cast<const unsigned char*>(body.data()), body.size(), tag.data(),
           nullptr) == nullptr) {
    throw Error("OpenSSL cannot compute HMAC-SHA-256");
  }
  return std::string(body).append(tag.begin(), tag.begin() + kTagBytes);
}

std::string_view without_tag(std::string_view sealed, std::string_view key) {
  if (sealed.size() <= kTagBytes) throw Error("the message is cut short");
  const std::string_view body = sealed.substr(0, sealed.size() - kTagBytes);
  if (CRYPTO_memcmp(with_tag(body, key).data(), sealed.data(), sealed.size()) != 0) {
    throw Error("the message is damaged, or was made with another key");
  }
  return body;
}

std::string random_key_text() {
  std::array<unsigned char, kKeyBytes> key{};
  if (RAND_priv_bytes(key.data(), key.size()) != 1) throw Error("OpenSSL has no random numbers");
  return fmt::format("{:02x}\n", fmt::join(key, ""));
}

std::string read_key(const Path& file) {
  const std::string digits(trim(read_file(file)));
  std::string key(kKeyBytes, '\0');
  std::size_t length = 0;
  if (OPENSSL_hexstr2buf_ex(reinterpret_cast<unsigned char*>(key.data()), key.size(), &length,
                            digits.c_str(), '\0') != 1 ||
      length != kKeyBytes) {
    throw FileError(file, "is not a key of 64 hexadecimal digits; `fulmar shore key` makes one");
  }
  return key;
}

}  // namespace fulmar::shore
