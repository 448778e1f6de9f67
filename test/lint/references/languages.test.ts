import { describe, expect, test } from "vitest";
import { LANGUAGES } from "../../../src/lint/references/keywords.js";
import { summarizeReasons, summarizeTargets } from "./support.js";

/** `%` is replaced by a path. `plain` has no keyword, and each other sentence has a keyword of its category. */
const SENTENCES = {
  english: {
    plain: "The kettle's settings are kept in %.",
    points: ["See % for the times.", "The times are described in %."],
    example: ["Name it well, for example %.", "A name such as % is good."],
    made: ["Save the order to %.", "% is generated on the first day."],
    optional: ["Read % if it exists.", "Read %. If the file is missing, go on.", "Never open %."],
    project: ["Your project keeps its settings in %."],
    used: ["To create the menu, run %."],
  },
  chinese: {
    plain: "水壶的设置都在 % 里面。",
    points: ["冲泡时间详见%。", "请先阅读 %，再烧水。", "沖泡時間請參閱：%"],
    example: ["名字要简短，例如%。", "名字要简短（如 %）。", "可以取 % 之类的名字。"],
    made: ["把订单保存到 %。", "% 由脚本自动生成。"],
    optional: ["读取 %，如文件不存在则跳过。", "读取 %。如文件不存在，跳过此步。", "如果存在 %，先读它。"],
    project: ["设置都在用户项目的 % 里面。"],
    used: ["要生成菜单，请运行 %。"],
  },
  japanese: {
    plain: "やかんの設定は % にあります。",
    points: ["蒸らし時間は%を参照してください。", "まず「%」を読む。", "% の「緑茶」の節を参照。"],
    example: ["短い名前にする（例：%）。", "% のような名前にする。"],
    made: ["注文を % に保存する。", "% は初回に生成される。"],
    optional: ["% があれば先に読む。", "% を読む。存在しない場合は飛ばす。"],
    project: ["設定は対象プロジェクトの % にあります。"],
    used: ["% を実行してメニューを作成する。"],
  },
  korean: {
    plain: "주전자 설정은 %에 있습니다.",
    points: ["우리는 시간은 %를 참고하세요.", "먼저 % 파일을 읽으세요."],
    example: ["짧은 이름을 쓰세요(예: %).", "%와 같은 이름이 좋습니다."],
    made: ["주문을 %에 저장하세요.", "% 파일을 생성합니다."],
    optional: ["%가 있으면 먼저 읽으세요."],
    project: ["설정은 사용자 프로젝트의 %에 있습니다."],
    used: ["%를 실행해서 메뉴를 생성하세요."],
  },
  spanish: {
    plain: "Los ajustes de la tetera están en %.",
    points: ["Consulta % para los tiempos.", "Vease el archivo %."],
    example: ["Ponle un nombre corto, por ejemplo %.", "Un nombre corto (p. ej. %)."],
    made: ["Guarda el pedido en %.", "% se genera el primer día."],
    optional: ["Lee % si existe.", "Si existe %, léelo."],
    project: ["Los ajustes de tu proyecto están en %."],
    used: ["Para crear el menú, ejecuta %."],
  },
  portuguese: {
    plain: "Os ajustes da chaleira ficam no %.",
    points: ["Veja % para os tempos.", "Os tempos estão descritos em %."],
    example: ["Dê um nome curto, por exemplo %.", "Um nome curto (ex.: %)."],
    made: ["Salve o pedido em %.", "% é gerado no primeiro dia."],
    optional: ["Leia %, se existir.", "Se houver %, leia primeiro."],
    project: ["Os ajustes do seu projeto ficam em %."],
    used: ["Para criar o cardápio, rode %."],
  },
  german: {
    plain: "Die Werte für den Kessel liegen in %.",
    points: ["Für die Zeiten siehe %.", "Bitte zuerst % lesen.", "Die Zeiten sind in % beschrieben."],
    example: ["Wähle einen kurzen Namen, zum Beispiel %.", "Ein kurzer Name, z. B. %."],
    made: ["Speichere die Bestellung in %.", "Die Bestellung wird in % gespeichert."],
    optional: ["Lies %, falls vorhanden.", "Wenn % existiert, lies sie."],
    project: ["Die Werte liegen in deinem Projekt unter %."],
    used: ["Um die Karte zu erstellen, bitte % ausführen."],
  },
  french: {
    plain: "Les réglages de la bouilloire sont dans %.",
    points: ["Voir % pour les durées.", "Consultez d’abord le fichier « % »."],
    example: ["Choisissez un nom court, par exemple %.", "Un nom court tel que %."],
    made: ["Enregistrez la commande dans %.", "% est généré le premier jour."],
    optional: ["Lisez % s'il existe.", "Si % est absent, continuez."],
    project: ["Les réglages de votre projet sont dans %."],
    used: ["Pour créer le menu, lancez %."],
  },
};

test("every supported language has test sentences", () => {
  expect(Object.keys(SENTENCES)).toEqual(Object.keys(LANGUAGES));
});

describe.each(Object.entries(SENTENCES))("in %s", (_, { plain, points, example, made, optional, project, used }) => {
  const summarizeSentence = (sentence: string, path: string) => summarizeReasons(sentence.replace("%", path));

  test("without a keyword, a path is classified by its syntax and directory", async () => {
    expect(await summarizeSentence(plain, "`scripts/pour.py`")).toEqual(["warning missing own-folder"]);
    expect(await summarizeSentence(plain, "[a](docs/pour.md)")).toEqual(["error missing link"]);
    expect(await summarizeSentence(plain, "TIMINGS.md")).toEqual([]);
  });

  test.each(points)("a bare name is a reference in %j", async (sentence) => {
    expect(await summarizeSentence(sentence, "TIMINGS.md")).toEqual(["warning missing pointed-to"]);
    expect(await summarizeSentence(sentence, "`TIMINGS.md`")).toEqual(["warning missing pointed-to"]);
  });

  test.each(example)("a link is an example in %j", async (sentence) => {
    expect(await summarizeSentence(sentence, "[a](docs/pour.md)")).toEqual([]);
    expect(await summarizeSentence(sentence, "[a](references/pour.md)")).toEqual(["warning missing may-be-example"]);
  });

  test.each([...example, ...made, ...optional, ...project])("a path is not a reference in %j", async (sentence) => {
    expect(await summarizeSentence(sentence, "`scripts/pour.py`")).toEqual([]);
  });

  test.each(used)("a script is classified as used, not created, in %j", async (sentence) => {
    expect(await summarizeSentence(sentence, "`scripts/pour.py`")).toEqual(["warning missing own-folder"]);
  });
});

describe("in an unsupported language", () => {
  test.each([
    "Дайте короткое имя, например %.",
    "Scegli un nome breve, ad esempio %.",
    "Kies altijd korte namen, bijvoorbeeld %.",
    "Hãy đặt tên ngắn, ví dụ %.",
  ])("a link is a warning unless the bundle confirms it: %j", async (sentence) => {
    expect(await summarizeReasons(sentence.replace("%", "[a](docs/pour.md)"))).toEqual([
      "warning missing unread-language",
    ]);
    expect(await summarizeReasons(sentence.replace("%", "[a](references/pour.md)"))).toEqual(["error missing link"]);
    expect(await summarizeReasons(sentence.replace("%", "[a](pour.md), [b](references/guide.md)"))).toEqual([
      "error missing link",
    ]);
  });

  test("a terse line in an English skill is still treated as English", async () => {
    expect(await summarizeReasons("Boil the water, and pour it.\n\nSteeping times table: [a](times.md)")).toEqual([
      "error missing link",
    ]);
  });
});

describe("a path adjacent to Chinese, Japanese or Korean text", () => {
  test.each([
    ["先读references/a.md和references/b.md再烧水。", ["references/a.md", "references/b.md"]],
    ["参考./references/a.md（绿茶）、references/b.md(红茶)。", ["./references/a.md", "references/b.md"]],
    ["手順：references/a.md・references/b.md", ["references/a.md", "references/b.md"]],
    ["详见**references/a.md**中的说明", ["references/a.md"]],
    ["详见references/绿茶.md中的说明", ["references/绿茶.md"]],
    ["运行{baseDir}/scripts/a.py即可", ["{baseDir}/scripts/a.py"]],
  ])("is found in %j", async (body, targets) => {
    expect((await summarizeTargets(body)).map((summary) => summary.split(" ")[2])).toEqual(targets);
  });

  test("resolves when it has an anchor or CJK characters in its name", async () => {
    const body = "references/guide.md#guideを参照。详见绿茶v2.md。详见references/目录。";
    expect(await summarizeTargets(body, { "绿茶v2.md": "" })).toEqual([]);
  });
});
