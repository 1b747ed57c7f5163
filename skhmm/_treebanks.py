"""The treebanks of Universal Dependencies: their names, their files and each language's default."""

from typing import NamedTuple

RELEASE = "r2.17"


class Default(NamedTuple):
    """A language's treebank, with the licence and the first contributors that it states."""

    treebank: str
    licence: str
    authors: str


# Large treebanks of general text, whose licence allows commercial use if the language has one.
# German-HDT is larger than GSD, but its text is for academic use only.
DEFAULTS = {
    "af": Default("Afrikaans-AfriBooms", "CC BY-SA 4.0", "Dirix, Augustinus and van Niekerk"),
    "ar": Default("Arabic-PADT", "CC BY-NC-SA 3.0", "Zeman, Žabokrtský and Saleh"),
    "bg": Default("Bulgarian-BTB", "CC BY-NC-SA 3.0", "Simov, Osenova and Popel"),
    "ca": Default("Catalan-AnCora", "CC BY 4.0", "Martínez Alonso, Pascual and Zeman"),
    "cs": Default("Czech-CAC", "CC BY-SA 4.0", "Hladká and Zeman"),
    "da": Default("Danish-DDT", "CC BY-SA 4.0", "Johannsen, Martínez Alonso and Plank"),
    "de": Default("German-GSD", "CC BY-SA 4.0", "Petrov, Seeker, McDonald and others"),
    "el": Default("Greek-GUD", "CC BY-SA 4.0", "Markantonatou, Stamou and Vak"),
    "en": Default("English-EWT", "CC BY-SA 4.0", "Silveira, Dozat, Manning and others"),
    "es": Default("Spanish-AnCora", "CC BY 4.0", "Martínez Alonso and Zeman"),
    "et": Default("Estonian-EDT", "CC BY-NC-SA 4.0", "Muischnek, Müürisep, Puolakainen and others"),
    "fa": Default("Persian-PerDT", "CC BY-SA 4.0", "Rasooli, Safari, Moloodi and Nourian"),
    "fi": Default("Finnish-TDT", "CC BY-SA 4.0", "Ginter, Kanerva, Laippala and others"),
    "fr": Default("French-GSD", "CC BY-SA 4.0", "de Marneffe, Guillaume, McDonald and others"),
    "he": Default("Hebrew-IAHLTwiki", "CC BY-SA 4.0", "Zeldes, Algom, Ordan and others"),
    "hi": Default("Hindi-HDTB", "CC BY-NC-SA 4.0", "Bhat and Zeman"),
    "hr": Default("Croatian-SET", "CC BY-SA 4.0", "Agić, Ljubešić and others"),
    "hu": Default("Hungarian-Szeged", "CC BY-NC-SA 3.0", "Farkas, Simkó, Szántó and others"),
    "id": Default("Indonesian-GSD", "CC BY-SA 4.0", "McDonald, Nivre, Zeman and others"),
    "it": Default("Italian-MarkIT", "CC BY 4.0", "Paccosi, Palmero Aprosio and Tonelli"),
    "ja": Default("Japanese-GSD", "CC BY-SA 4.0", "Omura, Miyao, Kanayama and others"),
    "ko": Default("Korean-Kaist", "CC BY-SA 4.0", "Choi, Han, Hwang and Chun"),
    "lt": Default("Lithuanian-ALKSNIS", "CC BY-SA 4.0", "Utka, Rimkutė, Bielinskienė and others"),
    "lv": Default("Latvian-LVTB", "CC BY-SA 4.0", "Pretkalniņa, Rituma, Saulīte and others"),
    "nb": Default("Norwegian-Bokmaal", "CC BY-SA 4.0", "Øvrelid, Jørgensen, Hohle and others"),
    "nl": Default("Dutch-LassySmall", "CC BY-SA 4.0", "Bouma and van Noord"),
    "nn": Default("Norwegian-Nynorsk", "CC BY-SA 4.0", "Øvrelid, Jørgensen, Hohle and others"),
    "pl": Default("Polish-LFG", "GNU GPL 3.0", "Patejuk and Przepiórkowski"),
    "pt": Default("Portuguese-Bosque", "CC BY-SA 4.0", "Rademaker, Freitas, de Souza and others"),
    "ro": Default("Romanian-RRT", "CC BY-SA 4.0", "Barbu Mititelu, Irimia, Perez and others"),
    "ru": Default("Russian-Taiga", "CC BY-SA 4.0", "Lyashevskaya, Rudina, Vlasova and Zhuravleva"),
    "sk": Default("Slovak-SNK", "CC BY-SA 4.0", "Gajdošová, Šimková and Zeman"),
    "sl": Default("Slovenian-SSJ", "CC BY-SA 4.0", "Dobrovoljc, Erjavec and Krek"),
    "sr": Default("Serbian-SET", "CC BY-SA 4.0", "Samardžić and Ljubešić"),
    "sv": Default("Swedish-Talbanken", "CC BY-SA 4.0", "Nivre, Smith and Norrman"),
    "th": Default("Thai-TUD", "CC BY-SA 4.0", "Sriwirote, Leong, Polpanumas and others"),
    "tr": Default("Turkish-BOUN", "CC BY-SA 4.0", "Türk, Atmaca, Özateş and others"),
    "uk": Default("Ukrainian-ParlaMint", "CC BY-SA 4.0", "Shvedova and Lukashevskyi"),
    "ur": Default("Urdu-UDTB", "CC BY-NC-SA 4.0", "Bhat and Zeman"),
    "vi": Default("Vietnamese-VTB", "CC BY-SA 4.0", "Nguyễn Thị Lương, Hà Mỹ Linh and others"),
    "wo": Default("Wolof-WTB", "CC BY-SA 4.0", "Dione"),
    "zh-hant": Default("Chinese-GSD", "CC BY-SA 4.0", "Shen, McDonald, Zeman and Qi"),
}

# Training splits too large for one file, and what their files' names end in.
TRAINING_PARTS = {
    "Czech-PDTC": ["ca", "ct", "ft", "la", "lt", "ma", "mt", "st", "va", "wt0", "wt1", "wt2"],
    "German-HDT": ["a-1", "a-2", "b-1", "b-2"],
    "Russian-SynTagRus": ["a", "b", "c"],
    "Russian-Taiga": ["a", "b", "c", "d", "e"],
}

# A language, the code that starts its files' names, and its treebanks.
_LANGUAGES = """\
Abaza abq ATB
Abkhaz ab AbNC
Afrikaans af AfriBooms
Akkadian akk PISANDUB RIAO
Akuntsu aqz TuDeT
Albanian sq STAF TSA
Alemannic gsw DIVITAL UZH
Amharic am ATT
Ancient_Greek grc PROIEL PTNK Perseus
Ancient_Hebrew hbo PTNK
Apurina apu UFPA
Arabic ar NYUAD PADT PUD
Armenian hy ArmTDP BSUT
Assyrian aii AS
Azerbaijani az TueCL
Bambara bm CRB
Basque eu BDT
Bavarian bar MaiBaam
Beja bej Autogramm
Belarusian be HSE
Bengali bn BRU
Bhojpuri bho BHTB
Bokota sab ChibErgIS
Bororo bor BDT
Breton br KEB
Bulgarian bg BTB
Buryat bxr BDT
Cantonese yue HK
Cappadocian cpg AMGiC TueCL
Catalan ca AnCora
Cebuano ceb GJA
Central_Kurdish ckb Mukri
Chinese zh Beginner CFL GSD GSDSimp HK PUD PatentChar
Chintang ctn CTNTB
Chukchi ckt HSE
Classical_Armenian xcl CAVaL
Classical_Chinese lzh Kyoto TueCL
Coptic cop Bohairic Scriptorium
Croatian hr SET
Czech cs CAC CLTT FicTree PDTC PUD Poetry
Danish da DDT
Dutch nl Alpino LassySmall
Egyptian egy UJaen
English en Atis CHILDES CTeTex ESLSpok EWT GENTLE GUM GUMReddit LinES
English en LittlePrince PUD ParTUT Pronouns
Erzya myv JR
Esperanto eo Cairo Prago
Estonian et EDT EWT
Faroese fo FarPaHC OFT
Finnish fi FTB OOD PUD TDT
French fr ALTS FQB GSD PUD ParTUT ParisStories PoitevinDIVITAL Rhapsodie Sequoia
Frisian_Dutch qfn Fame
Galician gl CTG PUD TreeGal
Georgian ka GLC GNC
German de GSD HDT LIT PUD
Gheg aln GPS
Gothic got PROIEL
Greek el Cretan GDT GUD Lesbian Messinian
Guajajara gub TuDeT
Guarani gn OldTuDeT
Gujarati gu GujTB
Gwichin gwi TueCL
Haitian_Creole ht Adolphe Autogramm
Hausa ha NorthernAutogramm SouthernAutogramm WesternAutogramm
Hebrew he HTB IAHLTknesset IAHLTwiki
Highland_Puebla_Nahuatl azz ITML
Hindi hi HDTB PUD
Hittite hit HitTB
Hungarian hu Szeged
Icelandic is GC IcePaHC Modern PUD
Ika arh ChibErgIS
Indonesian id CSUI GSD PUD
Irish ga Cadhan IDT TwittIrish
Italian it ISDT KIParlaForest MarkIT Old PUD ParTUT ParlaMint PoSTWITA TWITTIRO VIT Valico
Japanese ja BCCWJ BCCWJLUW GSD GSDLUW PUD PUDLUW
Javanese jv CSUI
Kaapor urb TuDeT
Kangri xnr KDTB
Karelian krl KKPP
Karo arr TuDeT
Kazakh kk KTB
Khoekhoe naq KDT
Khunsari kfm AHA
Kiche quc IU
Komi_Permyak koi UH
Komi_Zyrian kpv IKDP Lattice
Korean ko GSD KSL Kaist LittlePrince PUD
Kyrgyz ky KTMU TueCL
Latgalian ltg Cairo
Latin la CIRCSE ITTB LLCT PROIEL Perseus UDante
Latvian lv Cairo LVTB
Ligurian lij GLT
Lithuanian lt ALKSNIS HSE
Livvi olo KKPP
Low_Saxon nds LSDC
Luxembourgish lb LuxBank
Macedonian mk MTB
Madi jaa Jarawara
Maghrebi_Arabic_French qaf Arabizi
Makurap mpu TuDeT
Malayalam ml UFAL
Maltese mt MUDT
Manx gv Cadhan
Marathi mr UFAL
Mbya_Guarani gun Dooley Thomas
Middle_French frm ALTM PROFITEROLE
Moksha mdf JR
Munduruku myu TuDeT
Naga nmf Suansu
Naija pcm NSC
Nayini nyq AHA
Neapolitan nap RB
Nenets yrk Tundra
Nheengatu yrl CompLin
North_Sami sme Giella
Northern_Kurdish kmr Kurmanji
Northwest_Gbaya gya Autogramm
Norwegian no Bokmaal Nynorsk
Occitan oc TTB
Odia or ODTB
Old_Church_Slavonic cu PROIEL
Old_East_Slavic orv Birchbark RNC Ruthenian TOROT
Old_English ang Cairo
Old_French fro ALTM PROFITEROLE
Old_Irish sga DipSGG DipWBG
Old_Occitan pro CorAG
Old_Turkish otk Clausal
Ottoman_Turkish ota BOUN DUDU
Pashto ps Sikaram
Paumari pad TueCL
Persian fa PerDT Seraji
Pesh pay ChibErgIS
Phrygian xpg KUL
Polish pl LFG MPDT PDB PUD
Pomak qpm Philotis
Portuguese pt Bosque CINTIL DANTEStocks GSD PUD PetroGold Porttinari
Romanian ro ArT MolDoRo Nonstandard RRT SiMoNERo TueCL
Russian ru GSD PUD Poetry SynTagRus Taiga
Sanskrit sa UFAL Vedic
Scottish_Gaelic gd ARCOSG
Serbian sr SET
Shanghainese wuu ShUD
Sicilian scn STB
Sindhi sd Isra
Sinhala si STB
Skolt_Sami sms Giellagas
Slovak sk SNK
Slovenian sl SSJ SST
Soi soj AHA
South_Levantine_Arabic ajp MADAR
Southern_Kurdish sdh Garrusi
Spanish es AnCora COSER GSD PUD
Spanish_Sign_Language ssp LSE
Swedish sv LinES Old PUD SweLL Talbanken
Swedish_Sign_Language swl SSLC
Tagalog tl TRG Ugnayan
Tamil ta MWTT TTB
Tatar tt NMCTT
Teko eme TuDeT
Telugu te MTG
Telugu_English qte TECT
Thai th PUD TUD
Tswana tn Popapolelo
Tupinamba tpn TuDeT
Turkish tr Atis BOUN FrameNet GB IMST Kenet PUD Penn Tourism TueCL
Turkish_English qti BUTR
Turkish_German qtd SAGT
Ukrainian uk IU ParlaMint
Umbrian xum IKUVINA
Upper_Sorbian hsb UFAL
Urdu ur UDTB
Uyghur ug UDT
Uzbek uz TueCL UT UzUDT
Veps vep VWT
Vietnamese vi TueCL VTB
Warlpiri wbp UFAL
Welsh cy CCG
Western_Armenian hyw ArmTDP
Western_Sierra_Puebla_Nahuatl nhi ITML
Wolof wo WTB
Xavante xav XDT
Xibe sjo XDT
Yakut sah YKTDT
Yiddish yi YiTB
Yoruba yo YTB
Yupik ess SLI
Zaar say Autogramm
"""

LANGUAGE_CODES = {
    f"{language}-{corpus}": code
    for language, code, *corpora in map(str.split, _LANGUAGES.splitlines())
    for corpus in corpora
}
