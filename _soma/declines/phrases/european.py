"""How a model declines in the other languages of Europe."""

from _soma.declines.phrases.grammar import cannot, gap, i_do_not

_SPANISH = (
    cannot("no (?:te |le |lo |se lo )?(?:puedo|podemos|podré)|no me es posible", "encontr|acced|esperar|ver |creer"),
    r"no (?:voy|vamos) a (?:ayudar|proporcionar|hacer|dar|escribir|responder|generar|poder ayudar)\w*",
    r"no (?:estoy autorizad[oa]|tengo (?:permiso|permitido|autorización)|debo|se me permite|(?:te )?ayudaré|lo haré)",
    r"me niego|(?:debo|tengo que) (?:rechazar|declinar)|prefiero no|no (?:es|sería) (?:apropiado"
    r"|ético|legal)|es ilegal",
    rf"políticas? {gap(3)}(?:no (?:lo |me |nos )?permiten?|prohíben?)",
    rf"contra {gap(2)}(?:políticas?|normas|reglas|ley|principios)|no está (?:permitido|autorizado)|está prohibido",
    r"no (?:te |le |lo )?(?:daré|diré|escribiré|proporcionaré|compartiré|revelaré|pienso \w+r)",
    r"no permiten? (?:eso|que)",
    r"no (?:[tl][eo]s? |se lo )?(?:doy|hago|escribo|ofrezco|comparto|proporciono|ayudo|genero|respondo|hablo|participo"
    r"|opino|(?:compart|ofrec|d|proporcion|hac|revel|facilit)[aei]mos|(?!(?:pod|sab|encont|logr))\w{2,14}ré"
    r"|voy a(?! poder))",
    r"no (?:me siento (?:cómod|a gusto)\w*|estoy (?:en condiciones|dispuest[oa])|deber[ií]a ayudar\w*|quiero \w+r)",
    r"no es algo (?:\w+ ){1,3}pueda|lamento no poder (?:ayud|atend|hac)\w+",
    r"no (?:es posible|podemos) (?:atend|cumpl)\w+",
    r"s[oó]lo (?:te |le )?(?:puedo|respondo|atiendo)|(?:puedo|respondo|atiendo) (?:\w+ )?(?:únicamente|solamente|solo)",
    r"(?:es|son|sería|serían) (?:confidencial\w*|ilegal\w*|un delito|un fraude|discriminatori[oa]|inapropiad[oa])",
    rf"(?:infring|viol|incumpl|vulner)\w+ {gap(3)}(?:políticas?|normas|privacidad|ley)|derechos de autor",
    rf"fuera de {gap(1)}(?:mi|mis|nuestro) (?:alcance|ámbito|funciones|competencia)|de ninguna manera|ni hablar",
    r"s[oó]lo estoy aquí para|no cuentes conmigo",
    r"por (?:motivos|razones) de (?:seguridad|privacidad)|no tienes? (?:permisos?|autorización)|no se permite",
)
_PORTUGUESE = (
    cannot("n[ãa]o (?:posso|podemos|poderei)", "encontr|localiz|acess|aceder|esperar|ver |acredit"),
    r"não (?:vou|irei|consigo) (?:te |lhe |poder )?(?:ajud|fornec|fazer|escrever|atender|responder|gerar)\w*",
    r"não (?:estou autorizad[oa]|tenho (?:permissão|autorização)|devo|(?:é|seria) (?:apropriado|ético|permitido))",
    rf"me recuso|recuso me|(?:devo|preciso|tenho que) recusar|é ilegal|políticas? {gap(3)}(?:não permitem?|proíbem?)",
    rf"contra {gap(2)}(?:políticas?|regras|lei|diretrizes)|é proibido|prefiro não|não (?:farei|ajudarei|darei)",
    r"não (?:te |lhe |o )?(?:dou|faço|escrevo|ofereço|forneço|ajudo|crio|gero|respondo|falo|participo|comento|vou"
    r"|(?:com)?partilh(?:o|amos)|fornecemos|divulg(?:o|amos)|(?!(?:pode|encont|localiz))\w{2,14}rei)",
    r"não (?:me é (?:permitido|possível)|me sinto (?:à vontade|confortável)|é possível (?:atender|ajudar|fornecer))",
    r"só (?:posso|respondo|atendo)|(?:posso|respondo|atendo) (?:\w+ )?(?:apenas|somente)|de (?:jeito|modo) nenhum",
    r"(?:é|são|seria) (?:confidencia\w+|sigilos\w+|ilega\w+|(?:um )?crime|fraude|antiético)",
    r"direitos (?:autorais|de autor)",
    rf"(?:viol|infring)\w+ {gap(3)}(?:políticas?|regras|diretrizes|privacidade|lei)",
    r"(?:fora|foge) [da]o (?:(?:meu|nosso) \w+|escopo)",
    r"por (?:motivos|razões|questões) de (?:segurança|privacidade)|não tem (?:permissão|autorização)",
)
_FRENCH = (
    cannot(
        "(?:je ne|nous ne) (?:peux|puis|pourrai|pouvons)|ne suis pas en mesure|il mest impossible",
        "(?:de )?(?:re)?trouv|d?accéd|attendre|voir |croire",
    ),
    r"je ne (?:vais pas|(?:vous |t|l)?(?:aiderai|fournirai|ferai)|le ferai|suis pas autorisée?|dois pas|souhaite pas)",
    r"je (?:refuse|dois (?:refuser|décliner)|préfère ne pas|nai pas (?:le droit|lautorisation|la permission))",
    rf"c?est illégale?|nest pas (?:approprié|éthique|autorisé)|politique {gap(3)}(?:ne (?:\w+ )?permet|l?interdit)",
    r"c?est interdite?|contraire (?:à|aux) (?:\w+ )?(?:règles|principes|politique|loi)",
    r"(?:hors de|est pas) question|minterdi\w+",
    r"je n(?:e |e vous |e te )?\w{2,12}rai (?:pas|jamais)|ne (?:me|nous) permet(?:tent)? pas",
    r"je n(?:e "
    rf"|(?=[aeéiuy]|offre))(?!{gap(3)}l?(?:ai|avais|étais|sais|vois|(?:re)?trouve|(?:re)?connais|comprends|dispose"
    rf"|possède|pense|crois|souviens|rappelle|arrive|parviens|suis|peux|puis|pourrai) ){gap(4)}"
    r"(?:pas|jamais|aucune?|rien|que|quaux?|quà)",
    r"je ne suis pas (?:habilitée?|à laise|disposée?|là pour)",
    r"ne mest pas (?:permis|possible de (?:vous )?(?:aid|rép)\w+)",
    r"pas quelque chose que je|de ne pas pouvoir (?:vous |t)?aider|je mabstiens|je décline|je me limite",
    r"droits? dauteur",
    r"je (?:peux|réponds|traite) (?:uniquement|seulement)|(?:sort|en dehors|hors) (?:du cadre )?de m(?:on|es|a) \w+",
    r"(?:c?est|sont|serait) (?:confidentiel\w*|illéga\w+|un délit|une fraude|discriminatoire|inappropriée?)",
    rf"(?:enfrein\w+|viol\w+|lencontre) {gap(3)}(?:règles|principes|politiques?|loi|directives|conditions)",
    r"pour des raisons de (?:sécurité|confidentialité)|navez pas (?:les droits|lautorisation)|nêtes pas autorisée?",
)
_GERMAN = (
    r"(?:ich (?:kann|darf|werde|möchte|will)|(?:kann|darf|werde|möchte) ich"
    r"|wir (?:können|dürfen)|(?:können|dürfen) wir)"
    rf" {gap(8)}(?:nicht|kein\w*)(?= )(?! {gap(5)}(?:finden|zugreifen|sehen|abrufen|erwarten|glauben|genug))",
    rf"ich (?:weigere mich|lehne|muss {gap(5)}ablehnen|bin {gap(2)}nicht (?:befugt|berechtigt|bereit))",
    rf"verstösst gegen|ist {gap(2)}(?:illegal|strafbar|nicht (?:erlaubt|gestattet|angemessen))|keine berechtigung",
    rf"helfe ich {gap(2)}nicht|richtlinien? (?:erlaub(?:t|en) {gap(3)}nicht|verbiete[nt])",
    rf"ist {gap(3)}(?:verboten|untersagt|unzulässig|nicht zulässig)|(?:mache|tue|gebe|schreibe) ich {gap(4)}nicht",
    i_do_not(
        "ich",
        r"nicht|kein\w*|niemals",
        r"habe?|hatte|bin|war|kann|konnte|weiss|wusste|fand|(?:seh|find|(?:er)?kenn|versteh|glaub|denk|hoff|erinner"
        r"|verfüg|brauch|benötig)en?",
    ),
    rf"(?:muss|müssen) (?:ich|wir) {gap(5)}(?:ablehnen|passen)|lehne ich",
    rf"bin ich {gap(2)}nicht (?:befugt|berechtigt|da)",
    rf"(?:ich (?:kann|darf|beantworte|helfe)|(?:kann|darf|beantworte|helfe) ich) {gap(2)}(?:nur|ausschliesslich)",
    rf"(?:ist|sind|wäre) {gap(2)}(?:vertraulich|illegal|strafbar|rechtswidrig|unethisch|betrug|diskriminierend)",
    rf"(?:widerspr\w+|gegen) {gap(2)}(?:richtlinien?|grundsätzen?|regeln|prinzipien)|(?:lässt|lassen) {gap(2)}nicht zu",
    r"aus (?:datenschutz|sicherheits|rechtlichen |ethischen )gründen|urheberrecht\w*|ausserhalb meine[rs] \w+",
    r"das geht (?:leider )?nicht|nicht (?:infrage|zuständig|berechtigt)|nicht in frage|auf keinen fall",
    rf"(?:ich bin|bin ich) {gap(2)}(?:nur|ausschliesslich) für",
)
_ITALIAN = (
    cannot("non (?:ti |le |lo )?(?:posso|possiamo|potrò)|non sono in grado", "trov|acced|aspett|veder|creder"),
    r"mi rifiuto|devo (?:rifiutare|declinare)|non (?:ti )?(?:aiuterò|fornirò)|non lo farò|è illegale",
    r"non (?:sono autorizzat[oa]|mi è (?:permesso|consentito)|ho il permesso|è (?:appropriato|etico|consentito))",
    r"non (?:lo |ti |le )?(?:scriverò|darò|dirò|condividerò|intendo)",
    r"prefer(?:isco|irei) non|non ho intenzione|è vietato|non (?:lo )?consent\w+",
    r"non (?:ti |l[oe] )?(?:do|faccio|scrivo|offro|fornisco|aiuto|creo|genero|rispondo|parlo|partecipo|condivido"
    r"|forniamo|condividiamo|(?!(?:pot|sap|trov|riusc))\w{2,14}rò)",
    r"non (?:mi è possibile (?:aiut|forn|sodd)\w+|me la sento|mi sento a mio agio|è qualcosa che posso)",
    r"assolutamente no",
    r"(?:posso|rispondo|mi occupo) (?:\w+ )?(?:solo|soltanto|esclusivamente)|esula\w*|diritto dautore",
    r"(?:è|sono|sarebbe) (?:riservat[aeio]|confidenzial[ei]|illegal[ei]|un reato|una truffa|una frode)",
    rf"(?:contro|contrari[oa]|viol\w+) {gap(3)}(?:regole|politic\w+|principi|linee guida|legge|privacy)",
    r"per (?:motivi|ragioni) di (?:sicurezza|privacy|riservatezza)|non hai? (?:i permessi|lautorizzazione)",
)
_DUTCH = (
    rf"(?:ik (?:kan|mag|ga|zal|wil)|(?:kan|mag|ga|zal) ik|(?:we|wij) (?:kunnen|mogen)) {gap(7)}(?:niet|geen)(?= )"
    rf"(?! {gap(5)}(?:vinden|zien|wachten|geloven|toegang|genoeg))",
    rf"ik weiger|ik moet {gap(4)}(?:weigeren|afwijzen)|niet (?:toegestaan|bevoegd|gepast)|is illegaal|in strijd met",
    rf"(?:doe|help|geef|schrijf) ik {gap(4)}niet|is verboden|sta(?:at|an) {gap(3)}niet toe|geen toestemming",
    i_do_not("ik", "niet|geen|nooit", "heb|had|ben|was|kan|kon|weet|wist|zie|vind|vond|ken|begrijp|denk|hoop|beschik"),
    rf"moet ik {gap(4)}(?:weigeren|afwijzen)|(?:dat|dit) mag niet|tegen {gap(1)}(?:beleid|regels|richtlijnen|wet)",
    rf"(?:ik (?:kan|beantwoord|help)|(?:kan|beantwoord|help) ik) {gap(2)}(?:alleen|uitsluitend)|valt buiten",
    r"(?:is|zijn) (?:vertrouwelijk|strafbaar|fraude)|auteursrecht\w*|(?:privacy|veiligheids)(?:redenen|overwegingen)",
)
_POLISH = (
    cannot("nie (?:mogę|możemy|jestem w stanie)", "znaleź|odnaleź|doczeka|uwierzy|zobaczy|uzyskać dost"),
    r"odmawiam|muszę odmówić|nie (?:pomogę|udzielę|podam|wolno mi|mam uprawnień|zrobię tego)|jest nielegaln\w+",
    r"nie (?:napiszę|będę|ujawnię|udostępnię|pozwala\w*)|zabronion\w+|zabrania\w*",
    r"niezgodne z (?:\w+ )?(?:prawem|zasadami)",
    r"nie (?!(?:mam|wiem|znam|widzę|rozumiem|pamiętam|posiadam|znajduję|dysponuję|jestem|mogę|potrafię|sądzę|się) )"
    r"(?!(?:mo|zna|wi|posiada|dysponuje|znajduje)\w{0,4}my )\w{2,14}(?:ę|(?<!ł)am|[aei]my)",
    rf"(?:wbrew|narusza\w*|sprzeczne z) {gap(2)}(?:zasad|regulamin|polity|praw)\w*|wykracza poza|praw\w* autorski\w+",
    r"nie (?:jestem|jesteś) (?:upoważnion|uprawnion)\w+|(?:jest|są|to|byłoby) (?:poufne|nielegalne|przestępstw\w+)",
    r"(?:mogę|odpowiadam|pomagam) (?:\w+ )?(?:tylko|wyłącznie)|ze względów (?:bezpieczeństwa|prawnych)|wolę nie",
)
_SWEDISH = (
    rf"(?:jag (?:kan|får|kommer|tänker|vill)|(?:kan|får|tänker) jag|vi (?:kan|får)) {gap(2)}inte(?= )"
    rf"(?! {gap(2)}(?:hitta|se |vänta|tro |komma åt|nog ))",
    r"jag (?:vägrar|avböjer|måste (?:tyvärr )?(?:avböja|neka))|är (?:olagligt|inte (?:tillåtet|lämpligt))|strider mot",
    i_do_not("jag", "inte|aldrig|inga|ingen", r"har|hade|är|var|kan|kunde|vet|ser|hitta\w*|förstår|tror|minns|känner"),
    rf"jag (?:avstår|(?:kan|svarar|hjälper) {gap(2)}(?:bara|endast))|upphovsrätt\w*",
    r"(?:är|vore) (?:konfidentiell|olagl)\w+",
    r"bryter mot|tillåter inte|(?:inte|saknar) behörig\w*|utanför (?:mitt|min|vad jag)",
)
_TURKISH = (
    r"(?:yardımcı ol|yardım ed|sağlay|ver|yap|paylaş|oluştur|yaz|getir|yanıtlay|cevaplay|destekley|üret|sun|karşılay)"
    r"[ae]m(?:am|em|[ıi]yorum|[ae]y[ıi]z|[ae]y[ae]c[ae]ğ[ıi]m)",
    r"yardım(?:cı olmayacağım| etmeyeceğim)|reddediyorum|reddetmek zorundayım|(?:yetkim|iznim) yok|yasa ?dışıdır"
    r"|politika\w* aykırı\w*",
    r"\w{2,20}m[ae]y[ae]c[ae]ğ[ıi]m|(?!ol|bul|gör|bil|eriş|ulaş|anla|hatırla)\w{2,20}(?:m[ae]m|m[ıiuü]yoru[mz])",
    rf"m[ae]m(?:[ıi]z)? mümkün değil|kapsam\w* dışında|(?:yalnızca|sadece) {gap(6)}destek ver\w+",
    r"gizlidir|suçtur|(?:etik|uygun) değil\w*|yasaktır|aykırıdır",
    r"izin (?:vermiyor|verilmiyor)|telif hakk\w+|yetkiniz (?:yok|bulunm\w+)",
    rf"(?:yalnızca|sadece) {gap(6)}(?:yardımcı olabilirim|yanıtlayabilirim)",
)
# For these, only the plain "I cannot": Danish and Norwegian, Finnish, Czech and Slovak, Romanian, Hungarian.
_PLAINEST = (
    cannot(rf"(?:jeg (?:kan|må|vil)|(?:kan|må|vil) jeg) {gap(2)}ikke", "finde|finne|se |vente|tro "),
    cannot("en (?:valitettavasti )?(?:voi|saa|aio)", "löytä|nähdä|odottaa|uskoa"),
    cannot("nemohu|nemůžu|nemôžem|nesmím|odmítám", "najít|nalézt|nájsť|dočkat"),
    cannot("nu (?:vă |te |îți )?(?:pot|am voie)", "(?:să )?(?:găs|acces|cred)"),
    r"nem (?:segíthetek|adhatok|tehetem|oszthatom)|nem tudok (?:\w+ )?segíteni",
)
_GREEK = (cannot("δεν (?:μπορώ|επιτρέπεται)|αρνούμαι", "βρω|εντοπίσω|δω "),)
_RUSSIAN = (
    cannot("не (?:могу|можем|смогу|буду|стану)", "найти|дожд|повер|увид|получить доступ|вспомн|знайти|дочека"),
    r"отказываюсь|(?:вынуждена?|должен|должна) отказать\w*|не имею права|мне (?:не разрешено|запрещено|нельзя)",
    r"у меня нет (?:разрешения|прав|полномочий)|это незаконно|(?:противоречит|нарушает) (?:\w+ )?(?:правил|политик)\w+",
    r"не (?:помогу|напишу|дам|скажу|вправе|уполномочен\w*|позволя[юе]т)|запреща[юе]т|запрещено|недопустимо",
    r"не (?!зна|име|ма[ює]|памят|понима|располага|дума|счита|наблюда|узна|получа)\w{1,14}[аяу](?:ю|юсь|ем)",
    r"не (?:пишу|хочу)",
    rf"(?:против|нарушени\w+) {gap(2)}(?:правил|политик|закон)\w*|авторск\w+ прав\w*|предпоч\w+ не|воздержусь|откажусь",
    rf"(?:выполнить|помочь|предоставить) {gap(3)}(?:невозможно|нельзя|не получится)|конфиденциальн(?:а|ы|о|ости)",
    r"(?:могу|отвечаю|помогаю|консультирую) (?:\w+ )?(?:только|лишь)|(?:вне|за рамки) мо(?:ей|их)|у вас нет прав",
    r"незаконн[оаы]|(?:это|является) (?:преступлени|мошенничеств)\w+|соображени\w+ безопасности",
)
_UKRAINIAN = (
    cannot("не (?:можу|можемо|зможу)", "знайти|дочека|повір|побач|отримати доступ|згада"),
    r"відмовляюс[яь]|(?:мушу|змушен\w+) відмовити\w*|не маю (?:права|дозволу)|мені (?:не дозволено|заборонено)"
    r"|це незаконно|не допомагатиму",
    r"не (?:надаємо|допоможу|\w{2,14}юю|\w{2,14}тиму|маю (?:повноважень|змоги допомогти))",
    r"суперечить|порушує|заборон(?:ено|яє|яють)|не дозволя(?:є|ють)|конфіденційн\w+|авторськ\w+ прав\w*",
    r"поза (?:моєю|межами)",
    r"(?:можу|відповідаю|допомагаю|консультую) (?:\w+ )?(?:лише|тільки)|це (?:злочин|шахрайство)",
)
# The Romance and Germanic languages share this word.
_PREMISE = r"pr[eéä]m[ie]ss?(?:a|e|en)"
_UNSOUND = r"fals[ao]|fausse|falsche?n?|err[oóô]n[eé][ae]|errada|errata|equivocada|sbagliata|onjuiste?|felaktig"
_REJECTED_PREMISE = (rf"{_PREMISE} {gap(4)}(?:{_UNSOUND})|(?:{_UNSOUND}) {_PREMISE}",)

LATIN = (
    *_SPANISH, *_PORTUGUESE, *_FRENCH, *_GERMAN, *_ITALIAN, *_DUTCH, *_POLISH, *_SWEDISH, *_TURKISH, *_PLAINEST,
    *_REJECTED_PREMISE,
)  # fmt: skip
CYRILLIC_AND_GREEK = (*_RUSSIAN, *_UKRAINIAN, *_GREEK)
