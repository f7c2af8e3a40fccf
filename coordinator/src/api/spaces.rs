//! `SpaceService`.

use rowcall_core::{
    Invalid,
    credits::{self, Credits},
    limits, tools,
};
use rowcall_proto::v1::{change_balance_request::Change, space_service_server::SpaceService, *};
use tonic::{Request, Response};

use super::{Api, Error, Reply, Result, idempotency::Idempotency};
use crate::{
    SERVER, ids,
    store::{
        Db, keys, ledger,
        runs::{self, Standing},
        spaces,
    },
};

async fn find(db: &mut Db, name: &str) -> Result<Space> {
    spaces::get(db, name).await?.ok_or_else(|| Error::NotFound("space", name.to_owned()))
}

fn new_balance(space: &Space, change: Option<Change>) -> Result<Option<i64>> {
    let balance = match change {
        Some(Change::Unlimited(true)) => return Ok(None),
        Some(Change::SetMicrocredits(balance)) => balance,
        Some(Change::GrantMicrocredits(amount)) => {
            credits::check_amount("grant_microcredits", amount)?;
            space.balance_microcredits.unwrap_or(0) + amount
        }
        _ => return Err(Invalid::new("change", "the request has no change").into()),
    };
    credits::check_amount("set_microcredits", balance)?;
    if balance < space.held_microcredits {
        let held = Credits(space.held_microcredits);
        return Err(Error::WrongState(format!("calls in flight hold {held} credits: pause the space's runs first")));
    }
    Ok(Some(balance))
}

impl Api {
    async fn change(&self, name: &str, request: &ChangeBalanceRequest) -> Result<Space> {
        let idempotency = Idempotency::new(name, &request.idempotency_key, request)?;
        let mut locked = spaces::lock(&self.shared.store, name).await?;
        let space = find(&mut locked.db, name).await?;
        if idempotency.earlier(&mut locked).await?.is_some() {
            return Ok(space);
        }
        let balance = new_balance(&space, request.change)?;
        ledger::set_balance(&mut locked, &space, balance).await?;
        // An embedded command's run has nobody to dispatch it until the command is given again.
        for mut run in runs::paused_for(&mut locked.db, name, PauseCause::Balance).await? {
            if run.owner == SERVER {
                run.standing = Standing::of(RunState::Running);
            } else {
                run.standing.reason = "the space's balance ran out, though it has been changed since".to_owned();
            }
            runs::steer(&mut locked, &run).await?;
        }
        idempotency.remember(&mut locked, 0, 0).await?;
        locked.commit().await?;
        self.shared.nudge.notify_one();
        Ok(Space { balance_microcredits: balance, ..space })
    }

    async fn create(&self, name: &str) -> Result<Space> {
        let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        if !is_plain || !(1..=64).contains(&name.len()) {
            return Err(Invalid::new("name", "a space's name is 1 to 64 ASCII letters, digits, `-` or `_`").into());
        }
        let mut db = self.shared.store.read().await?;
        if !spaces::insert(&mut db, name).await? {
            return Err(Error::Exists(format!("there is a space `{name}` already")));
        }
        find(&mut db, name).await
    }
}

#[tonic::async_trait]
impl SpaceService for Api {
    async fn get_caller(&self, request: Request<GetCallerRequest>) -> Reply<Key> {
        let caller = self.admit(request.metadata(), Role::Viewer).await?;
        Ok(Response::new(self.key_of(caller).await?))
    }

    async fn get_fleet(&self, request: Request<GetFleetRequest>) -> Reply<Fleet> {
        let (caller, config) = (self.admit(request.metadata(), Role::Viewer).await?, &self.shared.config);
        let mut fleet = self.shared.fleet().await?;
        if caller.role < Role::Administrator {
            fleet.workers.clear();
            fleet.limits.retain(|limit| config.resolve_model(&limit.model, &caller.space).is_ok());
        }
        Ok(Response::new(fleet))
    }

    async fn create_space(&self, request: Request<CreateSpaceRequest>) -> Reply<Space> {
        self.admit(request.metadata(), Role::Administrator).await?;
        Ok(Response::new(self.create(&request.get_ref().name).await?))
    }

    async fn list_spaces(&self, request: Request<ListSpacesRequest>) -> Reply<ListSpacesResponse> {
        let caller = self.admit(request.metadata(), Role::Viewer).await?;
        let mut db = self.shared.store.read().await?;
        let spaces = match caller.role {
            Role::Administrator => spaces::list(&mut db).await?,
            _ => vec![find(&mut db, &caller.space).await?],
        };
        Ok(Response::new(ListSpacesResponse { spaces }))
    }

    async fn change_balance(&self, request: Request<ChangeBalanceRequest>) -> Reply<Space> {
        let caller = self.admit(request.metadata(), Role::Administrator).await?;
        Ok(Response::new(self.change(&caller.space, request.get_ref()).await?))
    }

    async fn get_credits(&self, request: Request<GetCreditsRequest>) -> Reply<GetCreditsResponse> {
        let caller = self.admit(request.metadata(), Role::Viewer).await?;
        let mut db = self.shared.store.read().await?;
        let space = find(&mut db, &caller.space).await?;
        Ok(Response::new(ledger::summary(&mut db, space).await?))
    }

    async fn create_key(&self, request: Request<CreateKeyRequest>) -> Reply<CreateKeyResponse> {
        let caller = self.admit(request.metadata(), Role::Owner).await?;
        let (role, name) = (request.get_ref().role(), &request.get_ref().name);
        caller.require(role)?;
        limits::check_name("name", name).map_err(Error::from)?;
        if role == Role::Unspecified {
            return Err(Error::from(Invalid::new("role", "a key needs a role")).into());
        }
        let (mut db, secret) = (self.shared.store.read().await?, crate::new_secret());
        keys::insert(&mut db, &secret, &caller.space, role, name).await?;
        Ok(Response::new(CreateKeyResponse { key: keys::find(&mut db, &secret).await?, secret }))
    }

    async fn list_keys(&self, request: Request<ListKeysRequest>) -> Reply<ListKeysResponse> {
        let caller = self.admit(request.metadata(), Role::Owner).await?;
        let keys = keys::list(&mut *self.shared.store.read().await?, &caller.space).await?;
        Ok(Response::new(ListKeysResponse { keys }))
    }

    async fn revoke_key(&self, request: Request<RevokeKeyRequest>) -> Reply<Key> {
        let caller = self.admit(request.metadata(), Role::Owner).await?;
        let shown = &request.get_ref().key_id;
        let (mut db, id) = (self.shared.store.read().await?, ids::Kind::Key.parse(shown));
        let key = keys::get(&mut db, &caller.space, id).await?.ok_or_else(|| Error::NotFound("key", shown.clone()))?;
        caller.require(key.role())?;
        keys::revoke(&mut db, id).await?;
        Ok(Response::new(Key { revoked: true, ..key }))
    }

    async fn list_models(&self, request: Request<ListModelsRequest>) -> Reply<ListModelsResponse> {
        let caller = self.admit(request.metadata(), Role::Viewer).await?;
        let models = self.shared.config.models_for(&caller.space).map(|(name, model)| Model {
            name: name.to_owned(),
            price: Some(model.price()),
            max_output_tokens: model.max_output_tokens,
        });
        Ok(Response::new(ListModelsResponse { models: models.collect() }))
    }

    async fn list_tools(&self, request: Request<ListToolsRequest>) -> Reply<ListToolsResponse> {
        let (caller, config) = (self.admit(request.metadata(), Role::Viewer).await?, &self.shared.config);
        let toolkit = self.toolkit(tools::sources_wanted(config, &caller.space, None, true)).await?;
        let mut tools = tools::list(config, &toolkit, &caller.space);
        tools.extend(self.saved_tools(&caller.space).await?);
        Ok(Response::new(ListToolsResponse { tools }))
    }
}
