//! A page's language, from its text and from what it declares.

use crate::find::is_invisible;

/// The most bytes of text that are given to the detector.
const SAMPLE: usize = 2048;
/// Shorter lines are menus and buttons, which are often left untranslated.
const PROSE: usize = 60;
/// The detector's confidence that overrules a declared language, and that does without one.
const SURE: f64 = 0.9;
const LIKELY: f64 = 0.3;

/// Every language of the detector: its ISO 639-3 code, its ISO 639-1 code, and the country that
/// has most of its speakers, where one clearly does. Languages of several continents have none.
const LANGUAGES: &str = "\
    afr af ZA,aka ak GH,amh am ET,ara ar,aze az AZ,bel be BY,ben bn,bul bg BG,cat ca ES,\
    ces cs CZ,cmn zh CN,cym cy GB,dan da DK,deu de DE,ell el GR,eng en,epo eo,est et EE,\
    fas fa IR,fin fi FI,fra fr,guj gu IN,heb he IL,hin hi IN,hrv hr HR,hun hu HU,hye hy AM,\
    ind id ID,ita it IT,jav jv ID,jpn ja JP,kan kn IN,kat ka GE,khm km KH,kor ko KR,lat la,\
    lav lv LV,lit lt LT,mal ml IN,mar mr IN,mkd mk MK,mya my MM,nep ne NP,nld nl,nob nb NO,\
    nor no NO,ori or IN,pan pa,pes fa IR,pol pl PL,por pt,ron ro RO,rus ru RU,sin si LK,\
    slk sk SK,slv sl SI,sna sn ZW,spa es,srp sr RS,swe sv SE,tam ta IN,tel te IN,tgl tl PH,\
    tha th TH,tuk tk TM,tur tr TR,ukr uk UA,urd ur,uzb uz UZ,vie vi VN,yid yi,zho zh CN,zul zu ZA";

/// The rest of ISO 639-1, which the detector would take for a neighbouring language.
const UNDETECTED: &str = "\
    aa ab ae an as av ay ba bi bm bo br bs ce ch co cr cu cv dv dz ee eu ff fj fo fy ga gd gl gn \
    gv ha ho ht hz ia ie ig ii ik io is iu kg ki kj kk kl kr ks ku kv kw ky lb lg li ln lo lu mg \
    mh mi mn ms mt na nd ng nn nr nv ny oc oj om os pi ps qu rm rn rw sa sc sd se sg sm so sq ss \
    st su sw tg ti tn to ts tt tw ty ug ve vo wa wo xh yo za";

/// The commoner of those by their three letters, as Common Crawl's WET files name them.
const UNDETECTED_LONG: &str = "\
    bak=ba bod=bo bos=bs bre=br eus=eu fao=fo gle=ga glg=gl hat=ht hau=ha isl=is kaz=kk kir=ky \
    kur=ku lao=lo ltz=lb mlg=mg mlt=mt mon=mn msa=ms nno=nn oci=oc pus=ps snd=sd som=so sqi=sq \
    swa=sw tat=tt tgk=tg uig=ug";

/// Languages whose code is an unrelated country's too. Pages double it, as in Facebook's `ar_AR`.
const LOOKALIKES: &str =
    "af am ar be bn bs ca cy et gl gu km kn ky ml ms ne pa ps sl sr sv tg uk vi";

/// A language tag as pages write it: `pt-BR`, `pt_br`, `zh-Hant-TW`, or Common Crawl's `por`.
pub(crate) struct Locale {
    pub language: &'static str,
    pub region: Option<String>,
}

impl Locale {
    /// Of a list, the first tag counts.
    pub fn parse(tags: &str) -> Option<Self> {
        let tag = tags.split([',', ';']).next()?.trim().to_ascii_lowercase();
        let mut parts = tag.split(['-', '_', '.']);
        let code = parts.next()?;
        let long = |row: &'static str| row.strip_prefix(code)?.strip_prefix('=');
        let language = two_letters(code).or_else(|| undetected(code));
        let language = language.or_else(|| UNDETECTED_LONG.split(' ').find_map(long))?;
        let region = parts.find(|part| part.len() != 4).filter(|part| part.len() == 2);
        let is_lookalike = LOOKALIKES.split(' ').any(|other| other == code);
        // Facebook's `es_LA` is Latin America, not Laos.
        let is_false =
            |part: &str| (is_lookalike && part == code) || (code == "es" && part == "la");
        let region = region.filter(|part| !is_false(part));
        Some(Self { language, region: region.map(str::to_ascii_uppercase) })
    }

    pub fn is_of(&self, language: &str) -> bool {
        let is_norwegian = |code| matches!(code, "no" | "nb" | "nn");
        self.language == language || (is_norwegian(self.language) && is_norwegian(language))
    }
}

/// The ISO 639-1 code. The text outweighs the declaration, which is often a template's default.
pub(crate) fn language_of(text: &str, declared: Option<&Locale>) -> Option<&'static str> {
    let declared = declared.map(|locale| locale.language);
    let least = if declared.is_some() { SURE } else { LIKELY };
    let detected = || detect(text).filter(|guess| guess.confidence() >= least);
    declared.and_then(undetected).or_else(|| two_letters(detected()?.lang().code())).or(declared)
}

pub(crate) fn country_of(language: &str) -> Option<&'static str> {
    row(language)?.get(7..)
}

/// Whether a Chinese text is in the characters of Taiwan, Hong Kong and Macao.
pub(crate) fn is_traditional(text: &str) -> bool {
    let count =
        |common: &str| text.chars().filter(|&c| !c.is_ascii() && common.contains(c)).count();
    count("們這個為來說會國與對幣時發") > count("们这个为来说会国与对币时发")
}

fn row(code: &str) -> Option<&'static str> {
    LANGUAGES.split(',').find(|row| row[..3] == *code || row[4..6] == *code)
}

fn two_letters(code: &str) -> Option<&'static str> {
    row(code).map(|row| &row[4..6])
}

fn undetected(code: &str) -> Option<&'static str> {
    UNDETECTED.split(' ').find(|known| *known == code)
}

fn detect(text: &str) -> Option<whatlang::Info> {
    let prose = text.lines().filter(|line| line.trim().len() >= PROSE);
    let has_prose = prose.map(str::len).sum::<usize>() >= 3 * PROSE;
    let lines = text.lines().filter(|line| !has_prose || line.trim().len() >= PROSE);
    let mut sample = String::new();
    // Addresses, hashes and URLs are in no language.
    let is_code = |word: &str| word.len() > 24 || word.contains(|c: char| !c.is_ascii_alphabetic());
    for word in lines.flat_map(str::split_whitespace) {
        let word = word.replace(is_invisible, "");
        let word = word.trim_matches(|c: char| !c.is_alphanumeric());
        if !(word.is_ascii() && is_code(word)) {
            sample += &word[..word.floor_char_boundary(SAMPLE)];
            sample.push(' ');
        }
        if sample.len() >= SAMPLE {
            break;
        }
    }
    // Text in a wrong charset is mostly these, and would be taken for some country's language.
    let is_debris = |c: &char| matches!(*c, '\u{80}'..='\u{ff}' | char::REPLACEMENT_CHARACTER);
    if 3 * sample.chars().filter(is_debris).count() > sample.chars().count() {
        return None;
    }
    // The detector goes by the script with the most letters, but one ideograph is worth several,
    // and pages in every script quote English.
    let is_latin = |c: char| c < '\u{250}' || ('\u{1e00}'..='\u{1eff}').contains(&c);
    let letters = sample.chars().filter(|c| c.is_alphabetic());
    let weight: isize = letters.map(|c| if is_latin(c) { -1 } else { c.len_utf8() as isize }).sum();
    if weight > 0 {
        sample.retain(|c| !(c.is_alphabetic() && is_latin(c)));
    }
    whatlang::detect(&sample)
}

#[test]
fn every_language_of_the_detector_has_a_code() {
    for language in whatlang::Lang::all() {
        let code = two_letters(language.code()).unwrap_or_else(|| panic!("{language:?}"));
        assert_eq!(undetected(code), None);
        assert!(country_of(code).is_none_or(|code| crate::country::known(code) == Some(code)));
    }
}
