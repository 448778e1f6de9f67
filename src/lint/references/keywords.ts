/** What a keyword near a path indicates about that path. */
export type KeywordCategory =
  /** The reader is told to read the file: "see", "consult". */
  | "points"
  /** The file is run, opened or relied on. */
  | "uses"
  /** Introduces a destination, so "copy it to" does not count as a use of the path. */
  | "towards"
  /** The file is created or changed. */
  | "makes"
  /** Introduces a condition, so "when writing a report" does not count as an instruction to write a file. */
  | "when"
  /** The path is an example: "e.g.", "such as". */
  | "example"
  /** The sentence is hypothetical. */
  | "supposes"
  /** A label at the start of a line, before a colon. */
  | "exampleLabel"
  /** The file may be absent. */
  | "optional"
  /** The text says not to use the file: "never", "instead of". */
  | "negated"
  /** The file is in the user's own project. */
  | "project"
  /** A word that can occur between a keyword and its path. */
  | "filler"
  /** A conjunction in a list of paths. */
  | "joins"
  /** The word for "skill", except in "this skill". */
  | "skill"
  /** Indicates unambiguously that the skill is about writing skills. */
  | "authoring"
  /** The word for "plugin". */
  | "plugin"
  /** Frequent in this language, and rare in the other languages with the same alphabet. */
  | "common";

export interface LanguageKeywords {
  /** Whether the language separates words with spaces, in which case a keyword must match a whole word. */
  usesSpaces: boolean;
  keywords: Partial<Record<KeywordCategory, string[]>>;
}

/**
 * Each entry is a lower-case regular expression. `@` marks the position of the path: the part to its left matches before
 * the path, and the part to its right after it. An entry without `@` matches on either side. `§` matches another path or
 * a code span. Accents on Latin letters are ignored, and full-width punctuation is converted to ASCII.
 */
export const LANGUAGES: Record<string, LanguageKeywords> = {
  english: {
    usesSpaces: true,
    keywords: {
      points: [
        "see|read|consult|refer to|load|follow|per|according to|conform to @",
        "(described|documented|defined|detailed|explained|listed|details|found|covered|specified) in @",
      ],
      uses: ["runs?|execute|calls?|uses?|using|open|copy|apply|with|by|via|through|from|following|against|based on @"],
      towards: ["to|into|as|and"],
      makes: [
        "(creat|generat|writ|sav|produc|emit|scaffold|add|append|updat|edit|modif|mov|renam)(e|y|es|s|ed|ing|ten|ied)? @",
        "(delet|remov|plac|stor|output|export|extract|split|commit|record|put|dump|persist)(e|es|s|ed|ing)? @",
        "@ (is|are|be|was|gets?) (\\w+ )?(created|generated|written|saved|produced)|(?<=[(#] ?)(auto-?)?(created|generated)",
      ],
      example: ["e\\.g\\.?|eg|for (example|instance)|such as|something like|like(?= ?$| §)|say(?=,? ?$) @"],
      exampleLabel: ["examples?|good|bad|wrong|right|correct|incorrect|before|after"],
      optional: [
        "(if|whether) [^,§]{0,30}(has|have|is|contains)|check (for|if|whether)|look for @",
        "@ (?<=^\\W{0,4})optional|exists?(?! (to|for|so))|(is|are|if|when) (not )?(present|missing|absent)|if (\\w+ ){0,2}(available|found)",
      ],
      negated: [
        "not|never|don't|without|instead of|avoid|(is|are|has|have|if|with|when|and|but|^) ?no|formerly|legacy @",
      ],
      project: [
        "(your|their|user'?s?|target|the|this|a|in|current|each) (\\w+ )?(project|repo|repository|codebase|workspace|app|application)",
        "(project|repo|repository|workspace)('s| root)",
      ],
      filler: ["the|its|an?|also|first|full|file|script|bundled"],
      joins: ["and|or"],
      when: ["when|for(?! each)|use|run"],
      supposes: ["would|might|could|suppose|imagine"],
      skill: ["(?<!(this|the|[本此该該]|この|이|est[ae]|ce|cette|diese[rs]?) ?)skills?"],
      authoring: [
        "(creat|writ|author|build|edit|review|audit|packag|validat|scaffold)\\w* ((an? |new |existing )+skill|(\\w+ ){0,2}(agent|claude|code|codex) skills?)",
        "skill[- ](creat|writ|author|build|review|audit)\\w*|skill\\.md",
      ],
      plugin: ["plugins?"],
      common: ["the|and|with|for|when|this|that|from|your|you|are|see|read|use|run|before|each|or|it"],
    },
  },
  chinese: {
    usesSpaces: false,
    keywords: {
      points: [
        "(?<![常意罕])[见見]|[参參][考照阅閱]|[阅閱][读讀]|[读讀]取?|查[看阅閱]|看|加[载載]|[载載]入|遵[循守]|按照?|依[照据據] @",
      ],
      uses: [
        "[运運执執]行|[调調]用|使用(?!者)|(?<!使)用(?![户戶于於途例])|通[过過]|基[于於]|根[据據]|打[开開]|[复複][制製]|[从從] @",
        "@ [中里裡]的",
      ],
      towards: ["到|至|[为為]"],
      makes: [
        "[创創]建|新建|建立|生成|[产產][生出]|[写寫][入到进進]?|保存|[储儲]存|存[入到为為放]|[输輸导導]出|追加|添加|更新|修改|[编編][辑輯]|[删刪]除|命名|[记記][录錄]到|放[在到入] @",
        "@ (由|自[动動]|[会會将將]被?)[^,§]{0,8}(生成|[创創]建|[写寫]入)",
      ],
      example: ["例如|比如|譬如|[诸諸]如|形如|[举舉]例|[类類]似|如(?=:? ?$|:? ?§) @", "@ 之[类類]|[这這][样樣]的"],
      exampleLabel: ["示例|[范範]例|例子?|好的?|不好的?|[坏壞]的?|正[确確]|[错錯][误誤]|反例"],
      optional: [
        "(如果?|若|是否)(已|[没沒])?(有|存在)|[检檢]查 @",
        "@ 不存在|是否存在|(如果?|若)[^,§]{0,4}存在|(?<=^ ?)存在|[如若]有\\)|(?<=^\\W{0,4})可[选選]|缺失",
      ],
      negated: ["不要|不再|不用|[无無]需|禁止|避免|[没沒]有|而不是|[旧舊]版?的 @"],
      project: [
        "([项項]目|[专專]案|[仓倉][库庫]|工程)(根目[录錄]|[中里裡内內下的])|(当前|當前|目[标標]|用[户戶]的?|你的)([项項]目|[专專]案|[仓倉][库庫])|工作[区區]",
      ],
      filler: ["文件|文[档檔]|[档檔]案|[脚腳]本|一下"],
      joins: ["以及|[和或与與及]"],
      when: ["[时時](?=[,:])"],
      supposes: ["假[设設如]"],
      skill: ["(?<![本此该該])技能"],
      plugin: ["插件|外掛"],
    },
  },
  japanese: {
    usesSpaces: false,
    keywords: {
      points: [
        "(詳細|詳しく)は|参照|参考 @",
        "@ (の[^,§]{1,20})?[をも]? ?(必ず|先に|まず)?(ご?参照|参考|ご覧|読[みむんめ]|見[るてよ]|ロード)|を ?read",
        "@ に(従|記載|定義|書かれ|まとめ|準拠)|が正本",
      ],
      uses: ["@ を ?(実行|使[ういっ用]|呼[びぶん]|開[きくい]|起動|適用|コピー|基に|もとに|元に)|に基づ|から|で|経由"],
      towards: ["に|へ|として"],
      makes: [
        "出力先?|保存先|生成物|成果物 @",
        "@ (を|に|へ|として|が|は)[^,§]{0,12}(作成|作[るりっ]|生成|保存|出力|書[きくい]|追[加記]|更新|編集|削除|記録|配置|置[きくい]|コピー)",
      ],
      example: ["例えば|たとえば|例(?=[:)]) @", "@ のよう[なに]|といった|など|みたい"],
      exampleLabel: ["(良い|悪い|記述|使用|出力)?例|誤り?|正"],
      optional: ["@ (あれ|なけれ|無けれ)ば|(ある|ない|無い)(場合|とき|なら)|存在(す|し)|の有無|(?<=^\\W{0,4})任意"],
      negated: ["旧|以前は @", "@ ではなく|は(不要|廃止|使わ|作らな)"],
      project: [
        "(プロジェクト|リポジトリ|repo) ?(の|ルート|直下|内|側)|(対象|利用者|ユーザー?)の? ?(プロジェクト|リポジトリ|repo)",
      ],
      filler: ["ファイル|スクリプト"],
      joins: ["または|および|[とや]"],
      when: ["とき|場合|際"],
      skill: ["(?<!この|本)スキル"],
      plugin: ["プラグイン"],
    },
  },
  korean: {
    usesSpaces: false,
    keywords: {
      points: [
        "(참고|참조)(?=:)|자세한 내용은 @",
        "@ ([을를] ?)?(먼저 |반드시 )?(참[고조]|읽|보세요|보라|로드|따[르라른])|에 ?(따라|정의|설명|정리)",
      ],
      uses: ["@ [을를] ?(실행|사용|호출|열|복사|통해|기반|바탕)|으?로 |에서 "],
      towards: ["에|로"],
      makes: ["@ ([을를에로이가]|으로) ?[^,§]{0,12}(생성|작성|저장|만[들드든]|출력|추가|수정|삭제|기록|업데이트)"],
      example: ["예를 ?들[어면]|예컨대|가령|예시?(?=[:)]) @", "@ [와과]? ?같[은이]|처럼|등(?![가-힣])"],
      exampleLabel: ["(좋은 |나쁜 )?예[시제]?"],
      optional: ["@ [있없](으면|다면|는 경우|을 경우|을 때)|존재하|(?<=^\\W{0,4})선택"],
      negated: ["@ 대신|[이가] 아니"],
      project: ["(프로젝트|저장소|리포지토리)(의| ?루트| 내)|(사용자의?|대상|현재) (프로젝트|저장소)"],
      filler: ["파일|문서|스크립트"],
      joins: ["또는|[와과및]"],
      when: ["때|경우"],
      skill: ["(?<!이 )스킬"],
      plugin: ["플러그인"],
    },
  },
  spanish: {
    usesSpaces: true,
    keywords: {
      points: [
        "ver|vea|véase|mira|consult(a|e|ar)|lee|lea|leer|revis(a|e|ar)|carg(a|ue|ar)|sigue|siga|seguir|según @",
        "(descrit|documentad|definid|detallad|explicad)[oa]s? en|detalles en @",
      ],
      uses: [
        "ejecut(a|e|ar)|us(a|e|ar|ando)|utili[zc](a|e|ar)|llam(a|e|ar)|abr(e|a|ir)|copi(a|e|ar)|con|desde|mediante|a partir de @",
      ],
      towards: ["en|como|y"],
      makes: [
        "(cre|gener|guard|agreg|agregu|actuali[zc]|edit|modific|elimin|export|almacen)(a|e|ar|ad[oa]s?)|(escrib|añad)(e|a|ir)|salida @",
        "@ (se|es|será) (crea|genera|guarda|escribe)(n|rá|d[oa])?",
      ],
      example: ["por ejemplo|p\\. ?ej\\.?|ej\\.?|tal(es)? como|algo como @"],
      exampleLabel: ["ejemplos?|bien|mal|(in)?correcto"],
      optional: [
        "si (no |ya )?(existen?|hay) @",
        "@ existen?|si (lo |la )?hay|está (presente|disponible)|(?<=^\\W{0,4})opcional",
      ],
      negated: ["nunca|sin|en (vez|lugar) de|evit(a|e|ar)|no (uses?|hay|crees?) @"],
      project: ["(tu|su|del|el|este) (proyecto|repositorio)"],
      filler: ["el|la|los|las|también|primero|archivo|fichero"],
      joins: ["y|o"],
      when: ["cuando|al"],
      supposes: ["podrían?|supon(ga|gamos)?"],
      skill: ["(?<!esta )habilidad(es)?"],
      common: ["el|los|las|y|para|por|cuando|como|archivo|consulta|usa"],
    },
  },
  portuguese: {
    usesSpaces: true,
    keywords: {
      points: [
        "ver|veja|vide|consult(e|ar)|leia|ler|confira|carreg(ue|ar)|siga|seguir|conforme @",
        "(descrit|documentad|definid|detalhad|explicad)[oa]s? (em|n[oa])|detalhes (em|n[oa]) @",
      ],
      uses: [
        "execut(e|a|ar)|rod(e|a|ar)|us(e|a|ar|ando)|utiliz(e|ar)|cham(e|ar)|abr(a|ir)|copi(e|ar)|com|a partir d[eoa] @",
      ],
      towards: ["em|para|como|e"],
      makes: [
        "(cri|ger|salv|grav|adicion|atualiz|edit|apagu?|export|registr)(e|a|ar|ad[oa]s?)|escrev(a|e|er)|produz(a|ir|id[oa]s?)?|saída @",
        "@ (é|será|são|foi) (criad|gerad|salv|gravad|produzid)[oa]s?|(?<=\\()(criad|gerad|produzid)[oa]s?",
      ],
      example: ["por exemplo|p\\. ?ex\\.?|ex(?=[.:])\\.?|ta(l|is) como|algo como @"],
      exampleLabel: ["exemplos?|bom|ruim|certo|errado"],
      optional: [
        "(se|caso) (não |já )?(existir(em)?|existe|exista|houver|haja) @",
        "@ exist(ir|irem|e|a)|se houver|(?<=^\\W{0,4})opcional",
      ],
      negated: ["não|nunca|sem|em vez d[eoa]|evit(e|ar) @"],
      project: ["(seu|do|no|neste|deste) (projeto|repositório)"],
      filler: ["o|os|as|também|primeiro|arquivo|ficheiro"],
      joins: ["e|ou"],
      when: ["quando|ao"],
      supposes: ["poderiam?|suponha"],
      skill: ["(?<!esta )habilidades?"],
      common: ["não|para|com|uma|os|em|ao|você|arquivo|veja|leia"],
    },
  },
  german: {
    usesSpaces: true,
    keywords: {
      points: [
        "siehe|vgl\\.?|lies|lese|lesen sie|lade|laden sie|befolge|folge|beachte|gemäß|laut @",
        "(details|mehr|näheres|steh(t|en)|findest du|finden sie)( dazu)? (in|unter) @",
        "@ (nach)?lesen|laden|befolgen|beachten|beschrieben|dokumentiert|definiert|erklärt",
      ],
      uses: [
        "führe|führen sie|starte|nutze|(ver|be)(wende|nutze)|öffne|kopiere|rufe|mit|aus|anhand @",
        "@ ausführen|verwenden|(be)?nutzen|starten|aufrufen|öffnen",
      ],
      towards: ["nach|in|als|und"],
      makes: [
        "(erstell|erzeug|generier|schreib|speicher|aktualisier|bearbeit|ergänz|lösch|exportier)(e|t|e?n sie)|lege|ausgabe @",
        "@ (erstell|erzeug|generier|aktualisier|anleg|ableg)(en|t)|schreiben|speichern|geschrieben|gespeichert|a[nb]gelegt",
      ],
      example: ["zum beispiel|z\\. ?b\\.?|beispielsweise|bspw\\.?|etwa|wie(?= ?$| §) @"],
      exampleLabel: ["beispiele?|gut|schlecht|richtig|falsch"],
      optional: ["falls es|prüfe,? ob @", "@ existier(t|en)|vorhanden|fehlt|gibt(?=,)"],
      negated: ["nicht|nie(mals)?|keine?n?|ohne|(an)?statt|vermeide @"],
      project: [
        "(dein|ihr)e[mns] (projekt|repo)\\w*|(im|des) (projekt|repo)\\w*|projekt(verzeichnis|ordner|wurzel|stamm)\\w*",
      ],
      filler: ["die|das|der|den|dem|auch|zuerst|dazu|datei|skript"],
      joins: ["und|oder"],
      when: ["beim|wenn"],
      supposes: ["könnten?|angenommen"],
      skill: ["(?<!diese )fähigkeit(en)?"],
      common: ["und|das|mit|für|ist|nicht|eine?n?|wenn|datei|siehe|zum|oder"],
    },
  },
  french: {
    usesSpaces: true,
    keywords: {
      points: [
        "voir|voyez|cf\\.?|consulte[rz]?|lis|lire|lisez|charge[rz]?|suis|suivre|suivez|selon|(reporte|réfère|référe)z?-(vous|toi) (à|au) @",
        "(décrit|documenté|défini|détaillé|expliqué)e?s? dans|détails dans @",
      ],
      uses: ["(exécut|lanc|utilis|appell?|copi)e[rz]?|ouvr(e|ez|ir)|avec|depuis|à partir d[eu] @"],
      towards: ["dans|vers|sous|et"],
      makes: [
        "(cré|génér|enregistr|sauvegard|ajout|modifi|supprim|export|stock)e[rz]?|écri(s|t|re|vez)|met(s|tre|tez) à jour|sortie @",
        "@ (est|sera|sont) (créé|généré|enregistré|écrit|produit)e?s?",
      ],
      example: ["par exemple|p(ar|\\.) ?ex\\.?|tel(le)?s? que|comme(?= ?$| §) @"],
      exampleLabel: ["exemples?|bon|mauvais"],
      optional: [
        "s'il (existe|y a) @",
        "@ existe(nt)?|(est|si) (présent|absent|disponible)e?|le cas échéant|(?<=^\\W{0,4})(facultatif|optionnel)",
      ],
      negated: ["pas|jamais|sans|au lieu de|évite[rz]? @"],
      project: ["(votre|ton|du|le|ce) (projet|dépôt)"],
      filler: ["le|la|les|aussi|d'abord|fichier"],
      joins: ["et|ou"],
      when: ["quand|lors(que)?"],
      supposes: ["pourrai(t|ent)|supposons"],
      skill: ["(?<!cette )compétences?"],
      common: ["les|des|et|pour|avec|est|dans|une|vous|fichier|voir"],
    },
  },
};
