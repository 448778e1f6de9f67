/** A reference model of the pins, independent of the code under test. `rejectedIds` are rolled-back versions. */
export class PinModel {
  pins = new Map<string, { releases: string[]; rejectedIds: string[]; isHeld: boolean; isRolledBack: boolean }>();
  /** The moves that have not been undone, oldest first. The moves of one release have the same `step`. */
  moves: { step: number; name: string; env: string; from?: string; to?: string }[] = [];
  step = 0;
  /** The `step` of each environment's latest release, even if it has been undone. */
  lastSteps: Record<string, number> = {};

  copy() {
    return Object.assign(new PinModel(), structuredClone({ ...this }));
  }

  getState(name: string, env: string) {
    const key = `${name} ${env}`;
    if (!this.pins.has(key)) this.pins.set(key, { releases: [], rejectedIds: [], isHeld: false, isRolledBack: false });
    return this.pins.get(key);
  }

  getCurrentVersion(name: string, env: string) {
    return this.getState(name, env).releases.at(-1);
  }

  move(name: string, env: string, id: string, isSameContent: (rejectedId: string) => boolean) {
    const pin = this.getState(name, env);
    if (this.getCurrentVersion(name, env) === id) return;
    this.logMove(name, env, id);
    pin.releases.push(id);
    pin.rejectedIds = pin.rejectedIds.filter((rejectedId) => !isSameContent(rejectedId));
  }

  release(name: string, env: string, id: string, isSameContent: (rejectedId: string) => boolean) {
    if (this.getState(name, env).isHeld) return "held by a hold";
    if (this.getState(name, env).rejectedIds.some(isSameContent)) return "held";
    const isRejectedInAnyEnv = [...this.pins].some(
      ([key, { rejectedIds }]) => key.startsWith(`${name} `) && rejectedIds.some(isSameContent),
    );
    if (isRejectedInAnyEnv && this.getCurrentVersion(name, env) !== id) return "held by another environment";
    this.move(name, env, id, isSameContent);
    return "pinned";
  }

  unpin(name: string, env: string) {
    if (!this.getCurrentVersion(name, env)) return;
    this.logMove(name, env, undefined);
    this.getState(name, env).releases = [];
  }

  /** Returns false if the pin was already rolled back. */
  rollback(name: string, env: string) {
    if (this.getState(name, env).isRolledBack) return false;
    this.dropCurrent(name, env);
    this.removeUndoneMoves(name, env);
    return true;
  }

  /** Reverts and holds each pin of the latest release in `env`. Returns false if that release was already undone. */
  rollbackLast(env: string) {
    const moves = this.moves.filter((move) => move.env === env && move.step === this.lastSteps[env]);
    for (const { name, from } of moves) {
      const pin = this.getState(name, env);
      this.dropCurrent(name, env);
      if (from === undefined) pin.releases = [];
      else if (this.getCurrentVersion(name, env) !== from) pin.releases = [from];
      pin.isHeld = true;
      this.removeUndoneMoves(name, env);
    }
    return moves.length > 0;
  }

  removePruned(prunedIds: string[]) {
    for (const pin of this.pins.values()) {
      pin.releases = pin.releases.filter((id, index, all) => index === all.length - 1 || !prunedIds.includes(id));
    }
  }

  private logMove(name: string, env: string, to: string | undefined) {
    this.moves.push({ step: this.step, name, env, from: this.getCurrentVersion(name, env), to });
    this.lastSteps[env] = this.step;
    this.getState(name, env).isRolledBack = false;
  }

  private dropCurrent(name: string, env: string) {
    const pin = this.getState(name, env);
    pin.isRolledBack = true;
    const rejectedId = this.getCurrentVersion(name, env);
    if (rejectedId) pin.rejectedIds.push(rejectedId);
    pin.releases = pin.releases.filter((id) => id !== rejectedId);
  }

  private removeUndoneMoves(name: string, env: string) {
    const isForPin = (move) => move.name === name && move.env === env;
    const lastIndex = this.moves.findLastIndex(
      (move) => isForPin(move) && move.to === this.getCurrentVersion(name, env),
    );
    this.moves = this.moves.filter((move, index) => !isForPin(move) || index <= lastIndex);
  }
}
