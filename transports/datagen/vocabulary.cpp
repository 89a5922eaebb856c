#include "transports/datagen/vocabulary.hpp"

#include <array>

namespace frun {
namespace {

constexpr auto kPhraseRules = std::to_array<PhraseRule>({
    // Prose.
    {"word",
     "amber|anchor|basket|bridge|candle|cloud|copper|delta|drift|echo|ember|field|forest|garden|"
     "glass|harbor|hollow|island|ivory|jasper|kettle|ladder|lantern|marble|meadow|needle|north|"
     "orbit|paper|pebble|quiet|rain|river|saddle|silver|stone|thread|timber|under|valley|willow|"
     "winter|yellow|zinc"},
    {"words", "{word*}"},
    {"sentence", "{word*}.", PhraseEnding::UpperCase},
    {"_sentence", "{word*4-9}.", PhraseEnding::UpperCase},
    {"sentences", "{_sentence*}"},
    {"paragraph", "{_sentence*}"},
    {"_paragraph", "{_sentence*3-4}"},
    {"paragraphs", "{_paragraph*}"},

    // People.
    {"first_name",
     "Ada|Amir|Bea|Bruno|Carmen|Chen|Dara|Diego|Elena|Emil|Farah|Felix|Greta|Hana|Hugo|Imani|Ivan|"
     "Jonas|Julia|Kenji|Lena|Luca|Maya|Nadia|Noah|Olga|Omar|Priya|Rosa|Sam|Tariq|Uma|Vera|Wei|Yara|"
     "Zane"},
    {"last_name",
     "Abbott|Baker|Castillo|Dubois|Eriksen|Fischer|Garcia|Haddad|Ito|Jensen|Kim|Kowalski|Lopez|"
     "Mbeki|Moreau|Nguyen|Novak|Okafor|Patel|Quinn|Rossi|Santos|Singh|Tanaka|Ulrich|Vargas|Walsh|"
     "Xu|Young|Zhang"},
    {"title", "Mr.|Mrs.|Ms.|Miss|Dr."},
    {"suffix", "Jr.|Sr.|II|III|IV|MD|PhD"},
    {"name", "{first_name} {last_name}"},
    {"name_with_title", "{title} {name}"},
    {"phone_number", "{200-999}-###-####|({200-999}) ###-####|1-{200-999}-###-#### x###"},
    {"cell_number", "{200-999}-###-####|({200-999}) ###-####|{200-999}.###.####"},

    // Jobs.
    {"field", "Accounting|Design|Education|Farming|Healthcare|Legal|Marketing|Mining|Retail|Sales"},
    {"position", "Analyst|Architect|Assistant|Consultant|Director|Engineer|Manager|Planner"},
    {"seniority", "Associate|Chief|Junior|Lead|Principal|Regional|Senior"},
    {"job_title", "{seniority} {field} {position}"},
    {"profession", "baker|carpenter|chemist|dentist|farmer|lawyer|librarian|nurse|pilot|teacher"},

    // The internet.
    {"domain_suffix", "com|net|org|info|biz|name"},
    {"username", "{first_name}_{last_name}|{first_name}.{last_name}|{first_name}##",
     PhraseEnding::LowerCase},
    {"email", "{username}@example.com|{username}@example.net|{username}@example.org"},
    {"_character",
     "a|b|c|d|e|f|g|h|i|j|k|l|m|n|o|p|q|r|s|t|u|v|w|x|y|z|A|B|C|D|E|F|G|H|I|J|K|L|M|N|O|P|Q|R|S|T|"
     "U|V|W|X|Y|Z|0|1|2|3|4|5|6|7|8|9|_"},
    {"password", "{_character+}"},
    {"_hex", "0|1|2|3|4|5|6|7|8|9|a|b|c|d|e|f"},
    {"_hex2", "{_hex}{_hex}"},
    {"_hex4", "{_hex2}{_hex2}"},
    {"ipv4", "{0-255}.{0-255}.{0-255}.{0-255}"},
    {"ipv6", "{_hex4}:{_hex4}:{_hex4}:{_hex4}:{_hex4}:{_hex4}:{_hex4}:{_hex4}"},
    {"ip", "{ipv4}|{ipv6}"},
    {"mac_address", "{_hex2}:{_hex2}:{_hex2}:{_hex2}:{_hex2}:{_hex2}"},
    {"_platform",
     "Windows NT 10.0; Win64; x64|Macintosh; Intel Mac OS X 10_15_7|X11; Linux x86_64"},
    {"user_agent",
     "Mozilla/5.0 ({_platform}) Gecko/20100101 Firefox/{100-130}.0|"
     "Mozilla/5.0 ({_platform}) AppleWebKit/537.36 Chrome/{100-130}.0.0.0 Safari/537.36"},
    {"rfc_status_code",
     "200 OK|201 Created|204 No Content|301 Moved Permanently|304 Not Modified|400 Bad Request|"
     "401 Unauthorized|403 Forbidden|404 Not Found|429 Too Many Requests|"
     "500 Internal Server Error|503 Service Unavailable"},
    {"valid_status_code", "{100-599}"},

    // Companies.
    {"company_suffix", "Inc|LLC|Ltd|Group|and Sons"},
    {"company_name", "{last_name} {company_suffix}|{last_name} and {last_name} {company_suffix}"},
    {"buzzword", "Adaptive|Automated|Balanced|Distributed|Focused|Integrated|Open|Robust|Unified"},
    {"buzzword_middle", "dynamic|global|hybrid|incremental|local|modular|real-time|scalable"},
    {"buzzword_tail", "framework|hub|interface|model|paradigm|platform|strategy|toolkit"},
    {"catch_phrase", "{buzzword} {buzzword_middle} {buzzword_tail}"},
    {"bs_verb", "deliver|empower|grow|harness|leverage|reinvent|streamline|transform"},
    {"bs_adj", "agile|frictionless|holistic|next-generation|seamless|strategic|turnkey|viral"},
    {"bs_noun", "channels|communities|experiences|insights|markets|metrics|solutions|synergies"},
    {"bs", "{bs_verb} {bs_adj} {bs_noun}"},
    {"industry", "Aviation|Banking|Construction|Energy|Insurance|Logistics|Publishing|Software"},

    // Money.
    {"currency_code", "AUD|BRL|CAD|CHF|CNY|EUR|GBP|INR|JPY|KRW|MXN|USD"},
    {"currency_name",
     "Euro|Indian Rupee|Mexican Peso|Pound Sterling|Swiss Franc|US Dollar|Won|Yen"},
    {"currency_symbol", "$|€|£|¥|₹|₩|R$|kr"},
    {"credit_card_number", "4##############|{51-55}#############|37############",
     PhraseEnding::Luhn},

    // Places.
    {"city_prefix", "East|Fort|Lake|New|North|Port|South|West"},
    {"city_suffix", "bury|dale|field|ford|haven|mouth|ton|ville"},
    {"city_name", "{last_name}{city_suffix}|{city_prefix} {first_name}{city_suffix}"},
    {"country_name",
     "Australia|Brazil|Canada|China|Egypt|France|Germany|India|Italy|Japan|Kenya|Mexico|Norway|"
     "Spain|United Kingdom|United States"},
    {"country_code", "AU|BR|CA|CN|DE|EG|ES|FR|GB|IN|IT|JP|KE|MX|NO|US"},
    {"street_suffix", "Avenue|Court|Drive|Lane|Place|Road|Square|Street|Way"},
    {"street_name", "{first_name} {street_suffix}|{last_name} {street_suffix}"},
    {"time_zone",
     "Africa/Nairobi|America/Chicago|America/Los_Angeles|America/New_York|America/Sao_Paulo|"
     "Asia/Kolkata|Asia/Tokyo|Australia/Sydney|Europe/Berlin|Europe/London"},
    {"state_name",
     "Alaska|Arizona|California|Colorado|Florida|Georgia|Illinois|Maine|Nevada|New York|Ohio|"
     "Oregon|Texas|Utah|Vermont|Washington"},
    {"state_abbr", "AK|AZ|CA|CO|FL|GA|IL|ME|NV|NY|OH|OR|TX|UT|VT|WA"},
    {"secondary_address_type", "Apt.|Suite|Unit"},
    {"secondary_address", "{secondary_address_type} {1-999}"},
    {"zip_code", "#####"},
    {"post_code", "#####|#####-####"},
    {"building_number", "{1-99}|{100-999}|{1000-9999}"},
    {"latitude", "{0-89}.######|-{0-89}.######"},
    {"longitude", "{0-179}.######|-{0-179}.######"},

    // Books.
    {"isbn10", "#-####-####-", PhraseEnding::Isbn10},
    {"isbn13", "978-#-####-####-", PhraseEnding::Isbn13},
    {"isbn", "{isbn10}|{isbn13}"},

    // Files.
    {"file_extension", "csv|html|jpg|json|log|mp3|pdf|png|txt|zip"},
    {"file_name", "{word}.{file_extension}"},
    {"_root", "home|opt|srv|tmp|usr|var"},
    {"dir_path", "/{_root}/{word}|/{_root}/{word}/{word}"},
    {"file_path", "{dir_path}/{file_name}"},
});

}  // namespace

std::span<const PhraseRule> vocabulary() { return kPhraseRules; }

}  // namespace frun
