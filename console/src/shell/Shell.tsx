/** The frame around every page. Without a key it shows the sign-in page instead, at the same URL. */
import { Button, Container, Group, Text } from "@mantine/core";
import { IconBuilding, IconCirclePlus, IconListDetails, IconSitemap } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { Suspense, useEffect, useRef, type ReactNode } from "react";
import { NavLink, Outlet, useLocation } from "react-router";
import { Role } from "../api/client";
import { callerQuery, useRole } from "../api/queries";
import { useSession } from "../api/session";
import { useLanguage } from "../language";
import { Loaded, Loading } from "../parts/states";
import logo from "./logo.svg";
import { AccountMenu, PreferencesMenu } from "./menus";
import { useShell } from "./messages";
import { SignIn } from "./SignIn";

export function Shell(): ReactNode {
  const { key, space } = useSession();
  const { language } = useLanguage();
  useEffect(() => {
    document.documentElement.lang = language;
  }, [language]);
  return key ? <Frame key={space} /> : <SignIn />;
}

function Frame(): ReactNode {
  const t = useShell();
  const caller = useQuery(callerQuery);
  const main = useRef<HTMLElement>(null);
  const { pathname } = useLocation();
  useEffect(() => {
    scrollTo(0, 0);
  }, [pathname]);
  const links = [
    ...(useRole(Role.MEMBER) ? [{ to: "/new", label: t.newRun, Icon: IconCirclePlus }] : []),
    { to: "/runs", label: t.runs, Icon: IconListDetails },
    { to: "/workflows", label: t.builder, Icon: IconSitemap },
    { to: "/space", label: t.space, Icon: IconBuilding },
  ];
  return (
    <>
      <header className="header">
        <Button className="skip" size="xs" onClick={() => main.current?.focus()}>
          {t.skip}
        </Button>
        <Group gap={8} wrap="nowrap" mr={{ base: 0, sm: "md" }}>
          <img src={logo} alt="" width={26} height={26} />
          <Text fw={700} className="wide-only">
            Rowcall
          </Text>
        </Group>
        <nav aria-label={t.pages}>
          {links.map(({ to, label, Icon }) => (
            <NavLink key={to} to={to}>
              <Icon size={18} stroke={1.7} />
              <span className="wide-only">{label}</span>
            </NavLink>
          ))}
        </nav>
        <PreferencesMenu />
        <AccountMenu caller={caller.data} />
      </header>
      <main ref={main} tabIndex={-1}>
        {caller.data ? (
          <Suspense fallback={<Loading />}>
            <Outlet />
          </Suspense>
        ) : (
          <Container py="lg">
            <Loaded query={caller}>{() => null}</Loaded>
          </Container>
        )}
      </main>
    </>
  );
}
