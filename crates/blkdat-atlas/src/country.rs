//! The countries of a domain's ending and of a server's address.

use std::{net::IpAddr, path::Path};

use maxminddb::{Reader, path};

use crate::Result;

/// ISO 3166-1 alpha-2.
const COUNTRIES: &str = "\
    AD AE AF AG AI AL AM AO AQ AR AS AT AU AW AX AZ BA BB BD BE BF BG BH BI BJ BL BM BN BO BQ BR \
    BS BT BV BW BY BZ CA CC CD CF CG CH CI CK CL CM CN CO CR CU CV CW CX CY CZ DE DJ DK DM DO DZ \
    EC EE EG EH ER ES ET FI FJ FK FM FO FR GA GB GD GE GF GG GH GI GL GM GN GP GQ GR GS GT GU GW \
    GY HK HM HN HR HT HU ID IE IL IM IN IO IQ IR IS IT JE JM JO JP KE KG KH KI KM KN KP KR KW KY \
    KZ LA LB LC LI LK LR LS LT LU LV LY MA MC MD ME MF MG MH MK ML MM MN MO MP MQ MR MS MT MU MV \
    MW MX MY MZ NA NC NE NF NG NI NL NO NP NR NU NZ OM PA PE PF PG PH PK PL PM PN PR PS PT PW PY \
    QA RE RO RS RU RW SA SB SC SD SE SG SH SI SJ SK SL SM SN SO SR SS ST SV SX SY SZ TC TD TF TG \
    TH TJ TK TL TM TN TO TR TT TV TW TZ UA UG UM US UY UZ VA VC VE VG VI VN VU WF WS YE YT ZA ZM \
    ZW";

/// Endings that are sold as generic ones, given away, or known for their URL shorteners.
const GENERIC: &str = "\
    ac ad ag ai as bz cc cd cf co cx dj fm ga gd gg gl gq gs gy im io la ly me ml mp ms nu pm pw \
    sc sh so sr st tk tl to tv vc vg ws";

/// Shorteners and the like, under endings that are otherwise national.
const SHORTENERS: &str = "\
    youtu.be lnkd.in redd.it flic.kr instagr.am telegra.ph db.tt ift.tt archive.is archive.ph \
    linktr.ee ur1.ca bit.do";

/// Country endings in other scripts, without their `xn--`.
const INTERNATIONAL: &str = "\
    p1ai=RU fiqs8s=CN fiqz9s=CN kpry57d=TW kprw13d=TW j6w193g=HK 3e0b707e=KR j1amh=UA 90ais=BY \
    80ao21a=KZ 90a3ac=RS 90ae=BG d1alf=MK qxam=GR o3cw4h=TH h2brj9c=IN mgba3a4f16a=IR wgbh1c=EG \
    mgberp4a5d4ar=SA mgbaam7a8h=AE node=GE y9a3aq=AM l1acc=MN";

/// The country of a code in any letter case. `UK` is taken for `GB`.
pub(crate) fn known(code: &str) -> Option<&'static str> {
    let code = if code.eq_ignore_ascii_case("uk") { "GB" } else { code };
    COUNTRIES.split(' ').find(|known| known.eq_ignore_ascii_case(code))
}

pub(crate) fn of_domain(host: &str) -> Option<&'static str> {
    let host = host.trim_end_matches('.').to_ascii_lowercase();
    let suffix = psl::suffix(host.as_bytes()).filter(psl::Suffix::is_known)?;
    let ending = host.rsplit('.').next()?;
    if let Some(ending) = ending.strip_prefix("xn--") {
        return INTERNATIONAL
            .split(' ')
            .find_map(|row| row.strip_prefix(ending)?.strip_prefix('='));
    }
    // A registry's own second level, such as com.co, is national even where its ending is not.
    let is_national = suffix.typ() == Some(psl::Type::Icann) && suffix.as_bytes().contains(&b'.');
    let is_generic = !is_national && GENERIC.split(' ').any(|generic| generic == ending);
    let is_shortener = SHORTENERS.split(' ').any(|domain| psl::domain_str(&host) == Some(domain));
    known(ending).filter(|_| !is_generic && !is_shortener)
}

/// A user's database in MaxMind's format.
pub(crate) struct IpDatabase {
    reader: Reader<Vec<u8>>,
    /// Of its bytes, so that a scan does not resume with another database.
    pub hash: u64,
}

impl IpDatabase {
    pub fn open(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).map_err(blkdat::Error::io(path.display()))?;
        let hash = xxhash_rust::xxh3::xxh3_64(&bytes);
        let refuse = |cause| blkdat::Error::BadSource { path: path.display().to_string(), cause };
        let reader = Reader::from_source(bytes)
            .map_err(|error| refuse(format!("not a database in MaxMind's format ({error})")))?;
        if reader.metadata().database_type.ends_with("-ASN") {
            return Err(refuse("it has networks, not countries".into()).into());
        }
        Ok(Self { reader, hash })
    }

    /// MaxMind and DB-IP have `country.iso_code`; IPinfo and others have `country_code`.
    pub fn country_of(&self, address: &str) -> Option<&'static str> {
        let found = self.reader.lookup(address.parse::<IpAddr>().ok()?.to_canonical()).ok()?;
        let paths: [&[_]; _] =
            [&path!["country", "iso_code"], &path!["country_code"], &path!["country"]];
        paths.into_iter().find_map(|path| known(found.decode_path::<&str>(path).ok()??))
    }
}
