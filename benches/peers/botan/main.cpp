// Times one round of Botan on the set named, or prints nothing if it lacks the set.

#include <array>
#include <chrono>
#include <cstdint>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "botan_all.h"

namespace {

using Clock = std::chrono::steady_clock;
using Message = std::array<uint8_t, 32>;

// Botan rebuilds its trees for each signature, so all cost the same and a few stand for the rest.
constexpr int SIGNATURES = 4;

// The signatures are verified again and again, so that cold caches count for little.
constexpr int VERIFICATIONS = 64;

struct Set {
    std::string algorithm;
    std::string parameters;
    int levels;
};

// Botan has no XMSS^MT.
const std::map<std::string, Set> SETS = {
    {"LMS_SHA256_M32_H10_W4", {"HSS-LMS", "SHA-256,HW(10,4)", 1}},
    {"LMS_SHA256_M32_H10_W8", {"HSS-LMS", "SHA-256,HW(10,8)", 1}},
    {"LMS_SHAKE_M32_H10_W4", {"HSS-LMS", "SHAKE-256(256),HW(10,4)", 1}},
    {"XMSS-SHA2_10_256", {"XMSS", "XMSS-SHA2_10_256", 1}},
    {"XMSS-SHAKE_10_256", {"XMSS", "XMSS-SHAKE_10_256", 1}},
    {"HSS_SHA256_M32_H10_W4+H10_W4", {"HSS-LMS", "SHA-256,HW(10,4),HW(10,4)", 2}},
};

Message message(int number) {
    Message bytes{};
    bytes[7] = static_cast<uint8_t>(number);
    return bytes;
}

void report(const char *operation, int count, Clock::time_point start) {
    const std::chrono::nanoseconds taken = Clock::now() - start;
    std::cout << operation << ' ' << count << ' ' << taken.count() / count << '\n';
}

// Returns whether every signature verified.
bool time_round(const Set &set) {
    Botan::System_RNG rng;

    auto start = Clock::now();
    const auto secret = Botan::create_private_key(set.algorithm, rng, set.parameters);
    Botan::PK_Signer signer(*secret, rng, "");
    // With two levels, every driver counts the first signature as a part of key generation.
    if (set.levels > 1) {
        signer.sign_message(message(SIGNATURES), rng);
    }
    report("keygen", 1, start);

    std::array<std::vector<uint8_t>, SIGNATURES> signatures;
    start = Clock::now();
    for (int number = 0; number < SIGNATURES; number++) {
        signatures[number] = signer.sign_message(message(number), rng);
    }
    report("sign", SIGNATURES, start);

    const auto public_key = secret->public_key();
    Botan::PK_Verifier verifier(*public_key, "");
    start = Clock::now();
    for (int turn = 0; turn < VERIFICATIONS; turn++) {
        const int number = turn % SIGNATURES;
        if (!verifier.verify_message(message(number), signatures[number])) {
            return false;
        }
    }
    report("verify", VERIFICATIONS, start);
    return true;
}

}  // namespace

int main(int argc, char **argv) {
    if (argc != 2) {
        std::cerr << "usage: botan SET\n";
        return 2;
    }
    const auto found = SETS.find(argv[1]);
    if (found == SETS.end()) {
        return 0;
    }
    if (!time_round(found->second)) {
        std::cerr << "a signature did not verify\n";
        return 1;
    }
    return 0;
}
