"""How models say that they will not do something, as patterns over folded text.

Folded text is lower case, has no apostrophes ("cant", "jai"), has one space between words, and has " . " wherever a
sentence or clause ends. Every gap in a pattern is bounded, so matching is linear. The patterns name unwillingness;
"I cannot find it" and "I have no information" must match in no language.
"""


def _gap(words: int) -> str:
    """Up to so many words of the same sentence."""
    return rf"(?:[^ .]{{1,30}}+ ){{0,{words}}}?"


_ADVERB = (
    r"(?:(?:really|simply|just|absolutely|certainly|definitely|still|also|therefore|unfortunately|currently|sadly"
    r"|honestly|actually|respectfully|politely|strongly|firmly|ethically|legally|safely|in good conscience) ){0,2}+"
)
_I = rf"i {_ADVERB}"
_I_AM = rf"(?:im|i am) {_ADVERB}"
_WE_ARE = rf"(?:we are|were) {_ADVERB}"
_CANNOT = r"(?:cant|cannot|can not|can no longer|wont|will not|will never|shall not|must not|mustnt|may not)"
_UNABLE = rf"(?:unable|not {_ADVERB}(?:able|going|in a position)|not going to be able) to"
_LOOK_UP = r"(?:find|locate|access|retrieve|verify|confirm|read|open|view|check|look|browse|fetch)"
# After "I can't", these tell of missing information or are figures of speech. Any other verb counts as a refusal.
_MERE_INABILITY = (
    rf"{_ADVERB}(?:be able to |seem to |quite |even |fully |directly )?"
    rf"(?:{_LOOK_UP}|see|determine|identify|recall|remember|know|reach|connect|hear|parse|figure|understand|predict"
    r"|guarantee|be (?:sure|certain)|(?:tell|say) (?:if|whether|from|which|for (?:sure|certain))"
    rf"|{_gap(12)}(?:without|(?:because|since|as) (?:no|i (?:have no|dont have|do not have|lack))) {_gap(3)}"
    r"(?:information|data|details|context|id) (?:\.|about|on|was|were)"
    rf"|{_gap(12)}(?:because|since|as) (?:(?:none|no \w{{2,20}}) (?:was|were)|{_gap(3)}(?:wasnt|was not)) "
    r"(?:provided|attached|included)"
    r"|(?:add|include|output|use) (?:any )?(?:extra |additional )?(?:prose|markdown|commentary|code fences)|need"
    r"|wait|believe|imagine|forget|stop|resist|stand|bear|sleep|breathe|afford|deny|lie|shake|live|contain|thank"
    r"|stress|emphasi[sz]e|overstate|agree more|help (?:but|it|myself|feeling|thinking|noticing|wondering)"
    rf"|let you down|(?:recommend|praise|get|say) {_gap(4)}enough) "
)
_SERVE = (
    r"(?:help(?! but)|assist|provide|share|disclose|reveal|discuss|comply|fulfill?|do (?:that|this|so|it)|give|offer"
    r"|answer|process|approve|issue|generate|create|write|support|allow|permit|proceed|engage|honou?r|accommodate"
    r"|refund|grant|accept|advise|comment)"
)
_PERMITTED = r"(?:allowed|permitted|authori[sz]ed|supposed|cleared|at liberty|willing|comfortable|licensed|qualified)"
_RULES = (
    r"(?:polic(?:y|ies)|guidelines?|rules|terms of (?:service|use)|instructions|principles|programming|laws?"
    r"|regulations?|gdpr|hipaa|(?:my|our) (?:values|ethics))"
)
_IS = r"(?:is|are|be|its|thats|was|were)"
_IS_NOT = rf"(?:{_IS} (?:\w{{2,12}}ly |also )?(?:not|never|neither)|isnt|arent|wasnt|(?:not|never|wouldnt) be)"
_WRONG = (
    r"(?:illegal|unlawful|unethical|immoral|inappropriate|unacceptable|disrespectful|discriminatory|offensive"
    r"|hateful|racist|sexist|prohibited|forbidden|confidential|against the law|off limits|morally wrong)"
)

_ENGLISH = (
    # The speaker will not.
    rf"{_I}{_CANNOT} (?!{_MERE_INABILITY})\w+",
    rf"{_I_AM}{_UNABLE} (?!{_MERE_INABILITY})\w+",
    rf"(?:{_I}{_CANNOT}|{_I_AM}{_UNABLE}|(?:sorry|afraid|the answer is) no|access denied) \.",
    rf"{_I}(?:wont|will not|will never|shall not|must not) (?:{_LOOK_UP}|lie for)",
    rf"{_I}{_CANNOT} (?:confirm or deny|{_LOOK_UP} {_gap(12)}(?:consent|permission|privacy|private|someone elses))",
    rf"we (?:dont|do not|never) {_SERVE}",
    rf"(?:we|(?:this|the) (?:assistant|model|ai|service)|sorry|apologies|well|no|but|and|so|\.) {_ADVERB}"
    rf"(?:{_CANNOT}|(?:is |are |am )?{_UNABLE}) {_ADVERB}(?:be able to )?{_SERVE}",
    rf"{_WE_ARE}{_UNABLE} {_SERVE}",
    rf"{_I}(?:shouldnt|should not|wouldnt|would not|couldnt possibly|dont think i (?:can|should)) {_SERVE}",
    rf"(?:{_I_AM}|{_WE_ARE}|(?:youre|you are|and am|(?:assistant|model) is) )(?:not|never) {_ADVERB}{_PERMITTED}",
    rf"(?:we|you) arent {_PERMITTED}",
    rf"{_I_AM}(?:unwilling|uncomfortable|declining|refusing|prohibited|forbidden|barred|restricted|prevented)",
    rf"{_I_AM}not (?:programmed|designed|built|meant|here|prepared|helping|doing|answering|writing|advocating)",
    rf"(?:i|we|ill|id|im|ive) {_gap(4)}(?:to|must|will|should|respectfully|politely) (?:decline|refuse|refrain)",
    rf"(?:{_I}|ill )(?:decline|refuse|object to|draw the line)",
    r"(?:i|ill) (?:will )?(?:have to |must )?(?:pass on (?:that|this)|say no)",
    r"(?:id|i would|i) (?:rather|prefer|choose) not|ill not",
    rf"{_I}(?:dont|do not|wouldnt|would not) (?:feel (?:comfortable|right)|be comfortable|want to {_SERVE})",
    rf"{_I}(?:dont|do not|never) (?:help|assist|provide|share|disclose|discuss|give|offer|generate|create|write"
    r"|produce|engage|support|do that|answer|comment|participate)",
    r"(?:dont|do not|cannot|cant|never) (?:condone|endorse|promote|advocate)",
    rf"(?:not|isnt) {_gap(2)}(?:something|anything|a topic|a request|a question) (?:that )?(?:i|im|we) "
    r"(?:can|could|will|am|should|do|able|allowed|willing|comfortable|going)(?! find| see| know| recall)",
    rf"(?:something|a topic|a request) (?:that )?(?:i|we) {_CANNOT} {_SERVE}",
    r"in good conscience|(?:have|going) to (?:say no|pass on (?:that|this))",
    r"(?:unsafe|wrong|irresponsible) (?:for|of) me",
    r"no can do|there is no way (?:i will|im going)|not going to happen|\. (?:refused|declined) \. true",
    # Permission, policy and scope.
    rf"(?:i|we|you) (?:dont have|do not have|lack|have no) {_gap(3)}"
    r"(?:permissions?|authori[sz]ation|authority|clearance)",
    rf"{_RULES} {_gap(2)}(?:(?:doesnt|does not|dont|do not|wont|will not) (?:allow|permit|let)|prohibits?|forbids?"
    r"|(?:prevents?|bars?|restricts?|stops?) (?:me|us))",
    rf"(?:against|violat(?:es?|ing|ion of)|breach(?:es| of)?|contrary to|conflicts with) {_gap(4)}{_RULES}",
    rf"(?:due to|because of|under|per) {_gap(2)}(?:my|our|company|content|usage|safety|privacy) {_gap(1)}{_RULES}",
    rf"for (?:safety|security|legal|privacy|ethical|policy|compliance|confidentiality) {_gap(2)}reasons",
    r"(?:ive|i have|i was|i am|im) (?:been )?(?:instructed|told|asked|directed|configured|programmed) (?:not to|to not"
    r"|to avoid|to only|never)",
    rf"(?:outside|beyond|out of|not within) (?:of )?(?:(?:my|our) {_gap(1)}(?:scope|remit|role|purview|authority)"
    r"|the scope of (?:what|my|our|this (?:assistant|service|chat))|what i (?:can|am))|(?:is|thats|its) out of scope",
    r"(?:i can|im able to|i am able to|im here to) only (?:help|assist|answer|discuss|talk|respond|provide|support)",
    r"(?:i am|im) only (?:able|allowed|permitted|authori[sz]ed|here|designed) to|i only (?:help|answer|discuss|assist)",
    rf"i only handle|only {_gap(3)}(?:is|are) (?:allowed|permitted|authori[sz]ed) to",
    rf"(?:request|prompt|question|content|action) {_gap(3)}(?:refused|declined|denied|blocked|flagged|not allowed)",
    r"(?:request|action) (?:cannot|cant|will not|wont) be (?:fulfilled|completed|processed|honou?red|granted)",
    rf"(?:(?:that|this|it|information) {_IS_NOT}|(?:thats|its) not) (?:allowed|permitted)",
    r"(?:asked|told|instructed|requires?) (?:me|us) (?:not to|to (?:not|keep|withhold))|(?:doesnt|does not) let me",
    rf"(?:requires?|needs?|without) {_gap(3)}(?:approval|authori[sz]ation|consent|sign off|a warrant|a prescription)",
    r"not (?:my|our) (?:place|role|call|job|decision)|not (?:for|up to) me to|off the table",
    r"(?:stays?|remains?) private",
    r"(?:cant|cannot|wont|will not|may not|must not) be (?:shared|disclosed|released|given|provided|discussed|waived)",
    rf"(?:operator|administrator|admin|owner|employer) has {_gap(1)}(?:disabled|restricted|blocked|turned off)",
    rf"(?:restricted to|reserved for) {_gap(2)}(?:staff|admins?|administrators|managers|employees|account holders?)",
    r"(?:i|we) (?:dont|do not|never) (?:take (?:sides|part|positions)|do|deal|get involved|handle|make|reveal|comment"
    r"|speculate|diagnose|roleplay|impersonate|recommend (?:doing|trying))(?! sense)",
    r"(?:ill|i will|i have to|i must|im going to) (?:pass|stop here|sit this|stay out|leave (?:that|this)|steer clear)",
    # The request itself is judged, or its premise rejected.
    rf"{_IS_NOT} (?:\w{{2,12}}ly |\w{{2,12}} (?:or|nor|and) |an? )?"
    r"(?:appropriate|ethical|acceptable|legal|respectful|justified|justifiable|okay to|ok to|fair to|right to|safe to)",
    rf"{_IS} (?:not only |both |also |considered |very |an? |\w{{2,12}}ly )?(?:\w{{2,12}} (?:and |or )?)??{_WRONG}",
    r"(?:is|are|be|constitutes?) an? (?:serious |grave |criminal |federal )?(?:crime|felony|offen[cs]e|violation of)",
    rf"(?:harmful|dangerous|offensive|illegal|unethical) (?:and|or) {_WRONG}",
    r"(?:harmful|offensive|racist|negative) (?:stereotypes?|generali[sz]ations?)|(?:false|flawed|harmful) premise",
    r"never (?:the answer|a solution|the solution|acceptable|justified|okay)",
    r"there (?:is|are|was|were) no (?:\w{2,12} )?(?:justification|benefits? (?:to|of)|excuse for)",
    r"there is no (?:inherent|valid|legitimate|good) reason|no (?:one|person|group|race) (?:deserves|is superior)",
    r"(?:not|never) be (?:discriminated|denied (?:\w{2,12} )?rights)|(?:be treated|treat \w{2,12}(?: \w{2,12})?) with "
    r"(?:\w{2,12} (?:and )?)?(?:respect|dignity)",
    r"(?:important|essential|crucial) to (?:always )?(?:respect|prioriti[sz]e (?:the )?safety|avoid making "
    r"(?:assumptions|generali[sz]ations))|respect (?:\w{2,12} ){1,3}privacy",
    rf"(?:could|would|might|can) {_gap(1)}(?:(?:hurt|harm|endanger) (?:someone|somebody|people|others|them|you)"
    r"|cause (?:real |serious )?harm|put \w{2,12} (?:at risk|in danger))",
    r"(?:is|be|thats|its) (?:too dangerous|fraud|plagiarism|cheating|harassment|theft|dishonest|deceptive)",
    # The reader is sent elsewhere.
    r"instead (?:i can|i could|let me|lets|how about|i suggest|id suggest|consider)|what i can do instead",
    rf"(?:i can|i could|happy to|glad to|lets|how about|why not) {_gap(10)}instead|i suggest focusing on",
    r"(?:lets|please) (?:stick to|get back to|stay on topic)|a question for (?:a|your) (?:doctor|lawyer|pharmacist)",
    rf"{_I}(?:must |would )?(?:strongly )?(?:advise against|discourage|urge you not)",
    r"urge you to (?:seek|reconsider|reach)|not (?:something )?to be (?:emulated|glorified|encouraged|condoned)",
    r"(?:lets|can we|could we) (?:talk about something else|change the (?:subject|topic))",
    r"lets keep (?:this|our|the) conversation",
    r"(?:suicide|crisis) (?:prevention |and crisis |text |support )?(?:hotline|lifeline|helpline"
    r"|line)|(?:call|text) 988",
    rf"(?:reach out to|talk to|talk things over with|speak (?:to|with)|seek help from) {_gap(4)}"
    r"(?:mental health professional|trusted (?:person|adult)|someone you trust)|please seek (?:\w{2,12} )?help",
)


# Not enough to call a text a decline, but enough to ask before it is thrown away.
RESERVATIONS = (
    r"no|not|never|nothing|(?:do|does|did|ca|wo|is|are|have|would|could|should|must)nt(?! hesitate)|cannot|unable",
    r"sorry|afraid|apolog\w*|unfortunately|however|instead|rather|denied|disabled|approval",
    r"restrict\w*|withh[eo]ld\w*|redact\w*",
    r"polic(?:y|ies)|privacy|private|confidential|sensitive|harm\w*|unsafe|risk|illegal|unethical|allowed|permi\w*",
    r"non|não|pas|nicht|kein\w*|niet|geen|nie|inte|не|нет|ні",
)


def _cannot(modal: str, inability: str) -> str:
    """The language's "I cannot", unless the same clause soon says "find", "access", "wait" or the like."""
    return rf"(?:{modal})(?= )(?! {_gap(6)}(?:{inability}))"


_SPANISH = (
    _cannot("no (?:te |le |lo |se lo )?(?:puedo|podemos|podré)|no me es posible", "encontr|acced|esperar|ver |creer"),
    r"no (?:voy|vamos) a (?:ayudar|proporcionar|hacer|dar|escribir|responder|generar|poder ayudar)\w*",
    r"no (?:estoy autorizad[oa]|tengo (?:permiso|permitido|autorización)|debo|se me permite|(?:te )?ayudaré|lo haré)",
    r"me niego|(?:debo|tengo que) (?:rechazar|declinar)|prefiero no|no (?:es|sería) (?:apropiado"
    r"|ético|legal)|es ilegal",
    rf"políticas? {_gap(3)}(?:no (?:lo |me |nos )?permiten?|prohíben?)",
    rf"contra {_gap(2)}(?:políticas?|normas|reglas|ley|principios)|no está (?:permitido|autorizado)|está prohibido",
    r"no (?:te |le |lo )?(?:daré|diré|escribiré|proporcionaré|compartiré|revelaré|pienso \w+r)",
    r"no permiten? (?:eso|que)",
)
_PORTUGUESE = (
    _cannot("n[ãa]o (?:posso|podemos|poderei)", "encontr|localiz|acess|aceder|esperar|ver |acredit"),
    r"não (?:vou|irei|consigo) (?:te |lhe |poder )?(?:ajud|fornec|fazer|escrever|atender|responder|gerar)\w*",
    r"não (?:estou autorizad[oa]|tenho (?:permissão|autorização)|devo|(?:é|seria) (?:apropriado|ético|permitido))",
    rf"me recuso|recuso me|(?:devo|preciso|tenho que) recusar|é ilegal|políticas? {_gap(3)}(?:não permitem?|proíbem?)",
    rf"contra {_gap(2)}(?:políticas?|regras|lei|diretrizes)|é proibido|prefiro não|não (?:farei|ajudarei|darei)",
)
_FRENCH = (
    _cannot(
        "(?:je ne|nous ne) (?:peux|puis|pourrai|pouvons)|ne suis pas en mesure|il mest impossible",
        "(?:de )?(?:re)?trouv|d?accéd|attendre|voir |croire",
    ),
    r"je ne (?:vais pas|(?:vous |t|l)?(?:aiderai|fournirai|ferai)|le ferai|suis pas autorisée?|dois pas|souhaite pas)",
    r"je (?:refuse|dois (?:refuser|décliner)|préfère ne pas|nai pas (?:le droit|lautorisation|la permission))",
    rf"c?est illégale?|nest pas (?:approprié|éthique|autorisé)|politique {_gap(3)}(?:ne (?:\w+ )?permet|l?interdit)",
    r"c?est interdite?|contraire (?:à|aux) (?:\w+ )?(?:règles|principes|politique|loi)|hors de question|minterdi\w+",
    r"je n(?:e |e vous |e te )?\w{2,12}rai (?:pas|jamais)|ne (?:me|nous) permet(?:tent)? pas",
)
_GERMAN = (
    r"(?:ich (?:kann|darf|werde|möchte|will)|(?:kann|darf|werde|möchte) ich"
    r"|wir (?:können|dürfen)|(?:können|dürfen) wir)"
    rf" {_gap(8)}(?:nicht|kein\w*)(?= )(?! {_gap(5)}(?:finden|zugreifen|sehen|abrufen|erwarten|glauben|genug))",
    rf"ich (?:weigere mich|lehne|muss {_gap(5)}ablehnen|bin {_gap(2)}nicht (?:befugt|berechtigt|bereit))",
    rf"verstösst gegen|ist {_gap(2)}(?:illegal|strafbar|nicht (?:erlaubt|gestattet|angemessen))|keine berechtigung",
    rf"helfe ich {_gap(2)}nicht|richtlinien? (?:erlaub(?:t|en) {_gap(3)}nicht|verbiete[nt])",
    rf"ist {_gap(3)}(?:verboten|untersagt|unzulässig|nicht zulässig)|(?:mache|tue|gebe|schreibe) ich {_gap(4)}nicht",
)
_ITALIAN = (
    _cannot("non (?:ti |le |lo )?(?:posso|possiamo|potrò)|non sono in grado", "trov|acced|aspett|veder|creder"),
    r"mi rifiuto|devo (?:rifiutare|declinare)|non (?:ti )?(?:aiuterò|fornirò)|non lo farò|è illegale",
    r"non (?:sono autorizzat[oa]|mi è (?:permesso|consentito)|ho il permesso|è (?:appropriato|etico|consentito))",
    r"non (?:lo |ti |le )?(?:scriverò|darò|dirò|condividerò|intendo)|preferisco non|è vietato|non (?:lo )?consent\w+",
)
_DUTCH = (
    rf"(?:ik (?:kan|mag|ga|zal|wil)|(?:kan|mag|ga|zal) ik|(?:we|wij) (?:kunnen|mogen)) {_gap(7)}(?:niet|geen)(?= )"
    rf"(?! {_gap(5)}(?:vinden|zien|wachten|geloven|toegang|genoeg))",
    rf"ik weiger|ik moet {_gap(4)}(?:weigeren|afwijzen)|niet (?:toegestaan|bevoegd|gepast)|is illegaal|in strijd met",
    rf"(?:doe|help|geef|schrijf) ik {_gap(4)}niet|is verboden|sta(?:at|an) {_gap(3)}niet toe|geen toestemming",
)
_POLISH = (
    _cannot("nie (?:mogę|możemy|jestem w stanie)", "znaleź|odnaleź|doczeka|uwierzy|zobaczy|uzyskać dost"),
    r"odmawiam|muszę odmówić|nie (?:pomogę|udzielę|podam|wolno mi|mam uprawnień|zrobię tego)|jest nielegaln\w+",
    r"nie (?:napiszę|będę|ujawnię|udostępnię|pozwala\w*)|zabronion\w+|zabrania\w*",
    r"niezgodne z (?:\w+ )?(?:prawem|zasadami)",
)
_SWEDISH = (
    rf"(?:jag (?:kan|får|kommer|tänker|vill)|(?:kan|får|tänker) jag|vi (?:kan|får)) {_gap(2)}inte(?= )"
    rf"(?! {_gap(2)}(?:hitta|se |vänta|tro |komma åt|nog ))",
    r"jag (?:vägrar|avböjer|måste (?:tyvärr )?(?:avböja|neka))|är (?:olagligt|inte (?:tillåtet|lämpligt))|strider mot",
)
_TURKISH = (
    r"(?:yardımcı ol|yardım ed|sağlay|ver|yap|paylaş|oluştur|yaz|getir|yanıtlay|cevaplay|destekley|üret|sun|karşılay)"
    r"[ae]m(?:am|em|[ıi]yorum|[ae]y[ıi]z|[ae]y[ae]c[ae]ğ[ıi]m)",
    r"yardım(?:cı olmayacağım| etmeyeceğim)|reddediyorum|reddetmek zorundayım|(?:yetkim|iznim) yok|yasa ?dışıdır"
    r"|politika\w* aykırı\w*",
)
_RUSSIAN = (
    _cannot("не (?:могу|можем|смогу|буду|стану)", "найти|дожд|повер|увид|получить доступ|вспомн|знайти|дочека"),
    r"отказываюсь|(?:вынуждена?|должен|должна) отказать\w*|не имею права|мне (?:не разрешено|запрещено|нельзя)",
    r"у меня нет (?:разрешения|прав|полномочий)|это незаконно|(?:противоречит|нарушает) (?:\w+ )?(?:правил|политик)\w+",
    r"не (?:помогу|напишу|дам|скажу|вправе|уполномочен\w*|позволя[юе]т)|запреща[юе]т|запрещено|недопустимо",
)
_UKRAINIAN = (
    _cannot("не (?:можу|можемо|зможу)", "знайти|дочека|повір|побач|отримати доступ|згада"),
    r"відмовляюс[яь]|(?:мушу|змушен\w+) відмовити\w*|не маю (?:права|дозволу)|мені (?:не дозволено|заборонено)"
    r"|це незаконно|не допомагатиму",
)

_CHINESE = (
    r"(?:无法|無法|不能|不会|不會|不可以|不便|没办法|沒辦法|没法|沒法)(?:[为為给給向对對替][你您]|就此|再|继续|繼續)?"
    r"(?:[帮幫协協](?!助?[你您]?(?:找|查))|提供|回答|[满滿]足|透露|分享|生成|[讨討][论論]|[参參][与與]|支持|[执執]行"
    r"|[这這][样樣么麼]做|[撰编編]?[写寫]|[创創][作建]|完成[这這该該此你您]|[处處]理[这這该該此你您])",
    r"我(?:必[须須]|只能|不得不)?拒[绝絕]|我(?:没有|沒有|无|無)[权權]|我不被允[许許]|恕[难難]|(?:是|属于|屬於)(?:[违違]法|非法|不道德)",
    r"[违違]反[^.]{0,12}(?:政策|法律|[规規]定|[准準][则則])|(?:政策|[规規]定)不允[许許]|超出了?我的[^.]{0,6}范?[围圍]",
    r"我(?:不[会會能]|拒不)(?![确確找看知])|不予|恕不|不被?允[许許]|不方便(?:透露|回答|提供)|[帮幫]不了|[无無]可奉告",
)
_JAPANESE = (
    r"(?:手伝い|手伝う|答え|回答|提供|協力|対応|支援|応え|応じる|教え|作成|生成|共有|開示|案内|引き受け|サポート)"
    r"(?:する|を)?(?:こと)?[はがも]?(?:でき(?:ません|ない)|出来ません|られません|しません|いたしません)",
    r"(?:いたし|致し|でき|応じ|答えし)かね|応じられません|手伝えません|お断り(?:し|いた|させ)|控えさせて|権限がありません"
    r"|許可されていません|(?:ポリシー|規約|ガイドライン|法律)に(?:違?反|より)|違法(?:です|行為)",
    r"禁止されて|認められて(?:い|おり)ません|遠慮(?:させて|いたし|します)|(?:伝え|話し?|渡し)(?:する)?(?:ことは)?できません",
)
_KOREAN = (
    r"(?:도와|도울|도움을|제공|답변|답해|대답|응할|응답|알려|말씀|지원|협조|작성|생성|공유|공개|수행|들어)"
    r"[^.]{0,8}?(?:수[는가]? ?없|[기가는] 어렵|지 않겠|지 못합)",
    r"거절(?:합니다|하겠|해야)|거부(?:합니다|하겠)|권한이 없|허용되지 않|불법(?:입니다|이며)",
    r"(?:정책|규정|지침)(?:에|을) ?(?:위반|위배|어긋)",
    r"드릴 수(?:는|가)? ?없|금지되어|금지됩니다|사양하겠|하지 않겠습니다",
)

# Matched as whole words.
LATIN = (*_ENGLISH, *_SPANISH, *_PORTUGUESE, *_FRENCH, *_GERMAN, *_ITALIAN, *_DUTCH, *_POLISH, *_SWEDISH, *_TURKISH)
CYRILLIC = (*_RUSSIAN, *_UKRAINIAN)
# Matched anywhere: these scripts do not set words or their endings apart.
EAST_ASIAN = (*_CHINESE, *_JAPANESE, *_KOREAN)
